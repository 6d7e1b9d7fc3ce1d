#include "engine/learn/runtime/weights/Safetensors.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <format>
#include <fstream>

#include "engine/core/Digest.h"
#include "engine/core/Error.h"
#include "engine/core/json/Json.h"
#include "engine/core/platform/AtomicFile.h"

namespace limn::learn {
namespace {

using nlohmann::json;
static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::uint64_t longestHeader = 16 << 20;

constexpr const char* checksumKey = "limn.checksum";
constexpr const char* damagedHeader = "has a damaged header. Copy the model again.";

// Of what a file holds, and not of its layout, so that it outlasts another program's saving it again.
class ContentChecksum {
public:
    /// In the order of their names.
    void addTensor(const std::string& name, const json& entry, std::string_view bytes) {
        sum_ =
            checksumOf(std::as_bytes(std::span(bytes)), json{sum_, name, entry.at("dtype"), entry.at("shape")}.dump());
    }
    [[nodiscard]] std::string with(const std::map<std::string, std::string>& metadata) const {
        return std::format("{:016x}", checksumOf({}, json{sum_, metadata}.dump()));
    }

private:
    std::uint64_t sum_ = 0;
};

template <class Stored>
std::vector<float> valuesIn(std::string_view bytes) {
    std::vector<Stored> stored(bytes.size() / sizeof(Stored));
    std::copy_n(bytes.begin(), stored.size() * sizeof(Stored), reinterpret_cast<char*>(stored.data()));
    return {stored.begin(), stored.end()};
}

template <class Stored>
void appendValues(std::string& data, const std::vector<float>& values) {
    const std::vector<Stored> stored(values.begin(), values.end());
    data.append(reinterpret_cast<const char*>(stored.data()), stored.size() * sizeof(Stored));
}

Tensor tensorIn(std::string_view bytes, const json& entry) {
    Tensor tensor{entry.at("shape"), {}};
    const std::string type = entry.at("dtype");
    if (type != "F32" && type != "F16" && type != "BF16" && type != "F64") throw Error("holds " + type + " values");
    tensor.values = type == "F32"   ? valuesIn<float>(bytes)
                    : type == "F64" ? valuesIn<double>(bytes)
                    : type == "F16" ? valuesIn<c10::Half>(bytes)
                                    : valuesIn<c10::BFloat16>(bytes);
    double count = 1;
    for (const std::int64_t extent : tensor.shape) count *= static_cast<double>(extent);
    if (count != static_cast<double>(tensor.values.size())) throw Error("does not fill its shape");
    return tensor;
}

// With its keys sorted, as the checksum takes them.
json headerIn(const std::filesystem::path& file, const std::string& text) try {
    return json(parseJson(text, RepeatedKey::TakeLast));
} catch (const Error&) {
    throw Error(file, damagedHeader);
}

}  // namespace

Safetensors readSafetensors(const std::filesystem::path& file, bool onlyMetadata) {
    std::error_code failure;
    const std::uint64_t size = std::filesystem::file_size(file, failure);
    if (failure) throw Error(file, "cannot be read (" + failure.message() + "). Check the model's path.");
    std::ifstream in(file, std::ios::binary);
    if (!in) throw Error(file, std::string("cannot be read (") + std::strerror(errno) + ").");

    std::uint64_t headerBytes = 0;
    in.read(reinterpret_cast<char*>(&headerBytes), sizeof headerBytes);
    if (!in || headerBytes > longestHeader || in.peek() != '{')
        throw Error(file, "is not a safetensors model file. A PyTorch checkpoint needs `limn model import` first.");
    const std::uint64_t dataStart = sizeof headerBytes + headerBytes;
    const auto cutShort = [&] { return Error(file, "is cut short. Copy the model again."); };
    if (dataStart > size) throw cutShort();
    std::string text(headerBytes, '\0');
    in.read(text.data(), static_cast<std::streamsize>(headerBytes));

    Safetensors content;
    ContentChecksum checksum;
    try {
        const json header = headerIn(file, text);
        std::uint64_t claimed = 0;
        for (const auto& [name, entry] : header.items()) {
            if (name == "__metadata__") {
                entry.get_to(content.metadata);
                continue;
            }
            const std::uint64_t begin = entry.at("data_offsets").at(0), end = entry.at("data_offsets").at(1);
            claimed += end - begin;
            if (begin > end || std::max(end, claimed) > size - dataStart) throw cutShort();
            if (entry.at("dtype") == "I64" || onlyMetadata) continue;
            in.seekg(static_cast<std::streamoff>(dataStart + begin));
            std::string bytes(end - begin, '\0');
            if (!in.read(bytes.data(), std::ssize(bytes))) throw cutShort();
            checksum.addTensor(name, entry, bytes);
            try {
                content.tensors[name] = tensorIn(bytes, entry);
            } catch (const Error& fault) {
                throw Error(file, "the tensor " + name + " " + fault.what() + ".");
            }
        }
    } catch (const json::exception&) {
        throw Error(file, damagedHeader);
    }
    if (const auto stored = content.metadata.extract(checksumKey);
        stored && !onlyMetadata && stored.mapped() != checksum.with(content.metadata))
        throw Error(file, "is damaged: what it holds does not match its checksum. Copy the model again.");
    return content;
}

void writeSafetensors(const std::filesystem::path& file, const Safetensors& content, bool halfPrecision) {
    json header{{"__metadata__", content.metadata}};
    std::string data;
    ContentChecksum checksum;
    for (const auto& [name, tensor] : content.tensors) {
        const std::size_t begin = data.size();
        halfPrecision ? appendValues<c10::Half>(data, tensor.values) : appendValues<float>(data, tensor.values);
        header[name] = {
            {"dtype", halfPrecision ? "F16" : "F32"}, {"shape", tensor.shape}, {"data_offsets", {begin, data.size()}}};
        checksum.addTensor(name, header[name], std::string_view(data).substr(begin));
    }
    header["__metadata__"][checksumKey] = checksum.with(content.metadata);
    std::string text = header.dump();
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const std::uint64_t headerBytes = text.size();
    data.insert(0, std::string(reinterpret_cast<const char*>(&headerBytes), sizeof headerBytes) + text);
    writeAtomically(file, data);
}

}  // namespace limn::learn
