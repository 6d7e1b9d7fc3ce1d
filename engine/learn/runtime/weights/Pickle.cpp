#include "engine/learn/runtime/weights/Pickle.h"

#include <map>
#include <utility>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

using Kind = Pickle::Kind;
using Value = Pickle::Value;

/// Python's stack machine, for the binary protocols.
class Machine {
public:
    Machine(std::string_view& bytes, std::vector<Value>& values) : bytes_(bytes), values_(values) {}

    int run() {
        for (std::size_t steps = 0; steps < 4 * Pickle::mostValues; ++steps) {
            const auto code = static_cast<unsigned char>(number(1));
            if (code == '.') return pop();
            if (!pushesPlainValue(code) && !buildsContainer(code) && !refers(code) && !keepsHouse(code))
                throw Error("its pickle has the unknown instruction " + std::to_string(code));
        }
        throw Error("its pickle is too long");
    }

private:
    bool pushesPlainValue(unsigned char code) {
        switch (code) {
            case 'N':
            case 0x88:
            case 0x89:
                return push(Pickle::none);
            case 'G':
                return take(8), push(Pickle::none);
            case 'K':
                return add({Kind::Integer, number(1)});
            case 'M':
                return add({Kind::Integer, number(2)});
            case 'J':
                return add({Kind::Integer, static_cast<std::int32_t>(number(4))});
            case 0x8A:
                return addLong(number(1));
            case 0x8B:
                return addLong(number(4));
            case 'U':
            case 'C':
            case 0x8C:
                return addText(number(1));
            case 'T':
            case 'B':
            case 'X':
                return addText(number(4));
            case 0x8D:
            case 0x8E:
            case 0x96:
                return addText(number(8));
            default:
                return false;
        }
    }

    bool buildsContainer(unsigned char code) {
        switch (code) {
            case '}':
                return add({Kind::Dict});
            case ')':
            case ']':
            case 0x8F:
                return add({Kind::List});
            case 'd':
                return add({.kind = Kind::Dict, .items = popToMark()});
            case 't':
            case 'l':
            case 0x91:
                return add({.kind = Kind::List, .items = popToMark()});
            case 0x85:
            case 0x86:
            case 0x87:
                return add({.kind = Kind::List, .items = pop(code - 0x84)});
            case 'a':
                return extend(pop(1));
            case 's':
                return extend(pop(2));
            case 'e':
            case 'u':
            case 0x90:
                return extend(popToMark());
            default:
                return false;
        }
    }

    bool refers(unsigned char code) {
        switch (code) {
            case 'c': {
                const std::string module = line();
                return add({.kind = Kind::Global, .text = module + " " + line()});
            }
            case 0x93: {
                const std::vector<int> names = pop(2);
                return add({.kind = Kind::Global,
                            .text = values_[names[0]].text.substr(0, 64) + " " + values_[names[1]].text.substr(0, 64)});
            }
            case 'R':
            case 0x81:
            case 0x92: {
                const std::vector<int> call = pop(code == 0x92 ? 3 : 2);
                return add({.kind = Kind::Call, .callee = call[0], .argument = call[1]});
            }
            case 'b': {
                const int state = pop();
                if (values_[top()].kind == Kind::Call) values_[top()].state = state;
                return true;
            }
            case 'Q':
                return add({.kind = Kind::Persistent, .argument = pop()});
            default:
                return false;
        }
    }

    bool keepsHouse(unsigned char code) {
        switch (code) {
            case 0x80:
                return take(1), true;
            case 0x95:
                return take(8), true;
            case '(':
                return marks_.push_back(stack_.size()), true;
            case '0':
                return pop(), true;
            case '1':
                return popToMark(), true;
            case '2':
                return push(top());
            case 'q':
                return remember(number(1));
            case 'r':
                return remember(number(4));
            case 0x94:
                return remember(std::ssize(memo_));
            case 'h':
                return recall(number(1));
            case 'j':
                return recall(number(4));
            default:
                return false;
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
    std::string line() {
        const std::string text(take(bytes_.find('\n')));
        take(1);
        return text;
    }

    bool push(int index) { return stack_.push_back(index), true; }
    bool add(Value value) {
        if (values_.size() >= Pickle::mostValues) throw Error("its pickle holds too many values");
        values_.push_back(std::move(value));
        return push(static_cast<int>(values_.size()) - 1);
    }
    bool addText(std::int64_t length) { return add({.kind = Kind::Text, .text = std::string(take(length))}); }
    // Only sizes and offsets matter here, so a number that is negative or huge is no number.
    bool addLong(std::int64_t length) {
        if (length > 7) return take(length), push(Pickle::none);
        const std::int64_t value = number(length);
        return length > 0 && value >> (8 * length - 1) != 0 ? push(Pickle::none) : add({Kind::Integer, value});
    }
    bool extend(const std::vector<int>& more) {
        std::vector<int>& items = values_[top()].items;
        if (top() != Pickle::none) items.insert(items.end(), more.begin(), more.end());
        return true;
    }
    bool remember(std::int64_t key) {
        if (memo_.size() >= Pickle::mostValues) throw Error("its pickle holds too many values");
        memo_[key] = top();
        return true;
    }
    bool recall(std::int64_t key) {
        if (!memo_.contains(key)) throw damaged();
        return push(memo_[key]);
    }

    static Error damaged() { return Error("its pickle is damaged"); }
    [[nodiscard]] int top() const { return stack_.empty() ? throw damaged() : stack_.back(); }
    int pop() { return pop(1)[0]; }
    std::vector<int> pop(std::size_t count) {
        if (count > stack_.size()) throw damaged();
        std::vector<int> popped(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
        stack_.resize(stack_.size() - count);
        return popped;
    }
    std::vector<int> popToMark() {
        if (marks_.empty() || marks_.back() > stack_.size()) throw damaged();
        const std::size_t count = stack_.size() - marks_.back();
        marks_.pop_back();
        return pop(count);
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
