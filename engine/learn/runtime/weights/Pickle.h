#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace limn::learn {

/// What a Python pickle describes. Nothing in it is imported or called: a call is only written down.
/// Values refer to each other by index, so no depth of nesting or cycle can exhaust the stack.
class Pickle {
public:
    static constexpr std::size_t mostBytes = 64 << 20, mostValues = 1 << 21;
    static constexpr int none = 0;

    enum class Kind : std::uint8_t { Other, Integer, Text, Global, List, Dict, Call, Persistent };
    struct Value {
        Kind kind = Kind::Other;
        std::int64_t integer = 0;
        std::string text{};        ///< A Global's is "module name".
        std::vector<int> items{};  ///< Of a List or a tuple. Those of a Dict or a Call are keys and values in turn.
        int callee = none, argument = none, state = none;
    };

    /// Reads up to the pickle's end, and drops that much of `bytes`. Throws Error.
    explicit Pickle(std::string_view& bytes);

    [[nodiscard]] int root() const { return root_; }
    [[nodiscard]] const std::vector<Value>& values() const { return values_; }
    [[nodiscard]] const Value& operator[](int index) const { return values_[index]; }
    /// Throws Error unless the list has such an item, of that kind.
    [[nodiscard]] const Value& item(const Value& list, std::size_t index, Kind kind) const;

private:
    std::vector<Value> values_{1};
    int root_ = none;
};

}  // namespace limn::learn
