#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/core/platform/HugePages.h"

// Memory for whole volumes. Its pages cost nothing until they are written, so a header that lies is cheap.
namespace limn::io {

template <class Value>
void reserveVolume(std::vector<Value>& values, std::size_t count) {
    values.reserve(count);
    preferHugePages(values.data(), count * sizeof(Value));
}

/// Bytes that start out undefined.
class Buffer {
public:
    explicit Buffer(std::size_t size) : memory_(::operator new(size)), size_(size) {
        preferHugePages(memory_.get(), size);
    }

    [[nodiscard]] std::span<std::byte> bytes() const { return {static_cast<std::byte*>(memory_.get()), size_}; }
    void shrink(std::size_t size) { size_ = size; }

private:
    struct Release {
        void operator()(void* memory) const { ::operator delete(memory); }
    };
    std::unique_ptr<void, Release> memory_;
    std::size_t size_;
};

}  // namespace limn::io
