#include "engine/learn/runtime/weights/Pickle.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

using Kind = Pickle::Kind;
using Value = Pickle::Value;

// The instructions of the binary protocols, which Python's pickletools describes. The
// count is the width of the argument in bytes, or how many values are taken from the stack.
enum class Op : std::uint8_t {
    Stop,
    Skip,
    Opaque,
    Int,
    Long,
    Text,
    Dict,
    List,
    Extend,
    Global,
    Call,
    Build,
    Persistent,
    Mark,
    Pop,
    Dup,
    Put,
    Get
};
struct Instruction {
    unsigned char code;
    Op op;
    int count = 0;
};
constexpr int toMark = -1;
// clang-format off
constexpr auto instructions = std::to_array<Instruction>({
    {'.', Op::Stop},            {0x80, Op::Skip, 1},        {0x95, Op::Skip, 8},        {'N', Op::Opaque},
    {0x88, Op::Opaque},         {0x89, Op::Opaque},         {'G', Op::Opaque, 8},       {'K', Op::Int, 1},
    {'M', Op::Int, 2},          {'J', Op::Int, 4},          {0x8A, Op::Long, 1},        {0x8B, Op::Long, 4},
    {'U', Op::Text, 1},         {'C', Op::Text, 1},         {0x8C, Op::Text, 1},        {'T', Op::Text, 4},
    {'B', Op::Text, 4},         {'X', Op::Text, 4},         {0x8D, Op::Text, 8},        {0x8E, Op::Text, 8},
    {0x96, Op::Text, 8},        {'}', Op::Dict},            {'d', Op::Dict, toMark},    {')', Op::List},
    {']', Op::List},            {0x8F, Op::List},           {0x85, Op::List, 1},        {0x86, Op::List, 2},
    {0x87, Op::List, 3},        {'t', Op::List, toMark},    {'l', Op::List, toMark},    {0x91, Op::List, toMark},
    {'a', Op::Extend, 1},       {'s', Op::Extend, 2},       {'e', Op::Extend, toMark},  {'u', Op::Extend, toMark},
    {0x90, Op::Extend, toMark}, {'c', Op::Global},          {0x93, Op::Global, 2},      {'R', Op::Call, 2},
    {0x81, Op::Call, 2},        {0x92, Op::Call, 3},        {'b', Op::Build},           {'Q', Op::Persistent},
    {'(', Op::Mark},            {'0', Op::Pop, 1},          {'1', Op::Pop, toMark},     {'2', Op::Dup},
    {'q', Op::Put, 1},          {'r', Op::Put, 4},          {0x94, Op::Put},            {'h', Op::Get, 1},
    {'j', Op::Get, 4},
});
// clang-format on

/// Python's stack machine.
class Machine {
public:
    Machine(std::string_view& bytes, std::vector<Value>& values) : bytes_(bytes), values_(values) {}

    int run() {
        for (std::size_t steps = 0; steps < 4 * Pickle::mostValues; ++steps) {
            const std::int64_t code = number(1);
            const auto known = std::ranges::find(instructions, code, &Instruction::code);
            if (known == instructions.end())
                throw Error("its pickle has the unknown instruction " + std::to_string(code));
            if (known->op == Op::Stop) return top();
            carryOut(known->op, known->count);
        }
        throw Error("its pickle is too long");
    }

private:
    void carryOut(Op op, int count) {
        switch (op) {
            case Op::Stop:
            case Op::Skip:
                return void(take(count));
            case Op::Opaque:
                take(count);
                return stack_.push_back(Pickle::none);
            case Op::Int:
                return add({Kind::Integer, static_cast<std::int32_t>(number(count))});
            case Op::Long:
                return addLong(number(count));
            case Op::Text:
                return add({.kind = Kind::Text, .text = std::string(take(number(count)))});
            case Op::Dict:
            case Op::List:
                return add({.kind = op == Op::Dict ? Kind::Dict : Kind::List, .items = pop(count)});
            case Op::Extend:
                return extend(pop(count));
            case Op::Global:
                return add({.kind = Kind::Global, .text = globalName(pop(count))});
            case Op::Call: {
                const std::vector<int> call = pop(count);
                return add({.kind = Kind::Call, .callee = call[0], .argument = call[1]});
            }
            case Op::Build:
                if (const int state = pop(1)[0]; values_[top()].kind == Kind::Call) values_[top()].state = state;
                return;
            case Op::Persistent:
                return add({.kind = Kind::Persistent, .argument = pop(1)[0]});
            case Op::Mark:
                return marks_.push_back(stack_.size());
            case Op::Pop:
                return void(pop(count));
            case Op::Dup:
                return stack_.push_back(top());
            case Op::Put:
                return remember(count == 0 ? std::ssize(memo_) : number(count));
            case Op::Get: {
                const auto found = memo_.find(number(count));
                return found == memo_.end() ? throw damaged() : stack_.push_back(found->second);
            }
        }
    }

    std::string_view take(std::uint64_t count) {
        if (count > bytes_.size()) throw Error("its pickle is cut short");
        return std::exchange(bytes_, bytes_.substr(count)).substr(0, count);
    }
    std::int64_t number(std::int64_t length) {
        std::uint64_t sum = 0;
        int shift = 0;
        for (const unsigned char byte : take(length)) sum |= std::uint64_t{byte} << std::exchange(shift, shift + 8);
        return static_cast<std::int64_t>(sum);
    }
    /// From two texts on the stack, or else from the next two lines.
    std::string globalName(const std::vector<int>& names) {
        if (!names.empty()) return values_[names[0]].text.substr(0, 64) + " " + values_[names[1]].text.substr(0, 64);
        std::string lines(take(bytes_.find('\n', bytes_.find('\n') + 1)));
        take(1);
        std::ranges::replace(lines, '\n', ' ');
        return lines;
    }

    void add(Value value) {
        if (values_.size() >= Pickle::mostValues) throw Error("its pickle holds too many values");
        stack_.push_back(static_cast<int>(values_.size()));
        values_.push_back(std::move(value));
    }
    // Only sizes and offsets matter here, so a number that is negative or huge is no number.
    void addLong(std::int64_t length) {
        const std::int64_t value = length > 7 ? (take(length), 0) : number(length);
        if (length > 7 || (length > 0 && value >> (8 * length - 1) != 0)) return stack_.push_back(Pickle::none);
        add({Kind::Integer, value});
    }
    void extend(const std::vector<int>& more) {
        std::vector<int>& items = values_[top()].items;
        if (top() != Pickle::none) items.insert(items.end(), more.begin(), more.end());
    }
    void remember(std::int64_t key) {
        if (memo_.size() >= Pickle::mostValues) throw Error("its pickle holds too many values");
        memo_[key] = top();
    }

    static Error damaged() { return Error("its pickle is damaged"); }
    [[nodiscard]] int top() const { return stack_.empty() ? throw damaged() : stack_.back(); }
    std::vector<int> pop(std::ptrdiff_t count) {
        if (count == toMark && !marks_.empty()) {
            count = std::ssize(stack_) - static_cast<std::ptrdiff_t>(marks_.back());
            marks_.pop_back();
        }
        if (count < 0 || count > std::ssize(stack_)) throw damaged();
        std::vector<int> popped(stack_.end() - count, stack_.end());
        stack_.resize(stack_.size() - count);
        return popped;
    }

    std::string_view& bytes_;
    std::vector<Value>& values_;
    std::vector<int> stack_;
    std::vector<std::size_t> marks_;
    std::map<std::int64_t, int> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view& bytes) { root_ = Machine(bytes, values_).run(); }

const Value& Pickle::item(const Value& list, std::size_t index, Kind kind) const {
    if (index >= list.items.size() || values_[list.items[index]].kind != kind) throw Error("its pickle is damaged");
    return values_[list.items[index]];
}

}  // namespace limn::learn
