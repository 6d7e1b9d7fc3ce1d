#include "engine/learn/runtime/weights/TorchFile.h"

#include <ATen/ops/from_blob.h>
#include <caffe2/serialize/inline_container.h>

#include <algorithm>
#include <format>
#include <fstream>
#include <memory>

#include "engine/core/Error.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/learn/runtime/weights/Pickle.h"

namespace limn::learn {
namespace {

using Kind = Pickle::Kind;
using Value = Pickle::Value;

// Tensors may share a storage and storages may be compressed, so what a file unpacks to is held to a multiple of its
// size.
constexpr std::int64_t mostValuesRead = 1'000'000'000, mostGrowth = 20, leastAllowance = 64 << 20;
constexpr std::size_t deepest = 64, longestKey = 1024, mostVisits = 200'000;

struct Storage {
    std::string key;
    std::int64_t count = 0;
    at::ScalarType type = at::kByte;

    [[nodiscard]] std::int64_t bytes() const { return count * static_cast<std::int64_t>(c10::elementSize(type)); }
};

Storage storageOf(const Pickle& pickle, const Value& reference) {
    static const std::map<std::string, at::ScalarType> types{
        {"Float", at::kFloat}, {"Double", at::kDouble}, {"Half", at::kHalf},  {"BFloat16", at::kBFloat16},
        {"Long", at::kLong},   {"Int", at::kInt},       {"Short", at::kShort}};
    const Value& id = pickle[reference.argument];
    const std::string& type = pickle.item(id, 1, Kind::Global).text;
    const auto known =
        std::ranges::find_if(types, [&](const auto& item) { return type.ends_with(" " + item.first + "Storage"); });
    Storage storage{pickle.item(id, 2, Kind::Text).text, pickle.item(id, 4, Kind::Integer).integer,
                    known == types.end() ? at::kByte : known->second};
    if (storage.count < 0 || storage.count > mostValuesRead || storage.key.size() > longestKey)
        throw Error("a tensor in it is too large");
    return storage;
}

/// Gives exactly a storage's bytes, or throws.
using Fetch = std::function<std::string(const Storage&)>;

/// Reads each storage once, and counts what is unpacked.
class Storages {
public:
    Storages(Fetch fetch, const std::filesystem::path& file)
        : fetch_(std::move(fetch)),
          allowance_(leastAllowance + mostGrowth * static_cast<std::int64_t>(std::filesystem::file_size(file))) {}

    std::string& bytesOf(const Storage& storage, std::int64_t valuesWanted) {
        const std::int64_t size = storage.bytes();
        const std::pair key{storage.key, size};
        allowance_ -= valuesWanted * std::int64_t{sizeof(float)} + (read_.contains(key) ? 0 : size);
        if (allowance_ < 0) throw Error("it unpacks to far more than its own size");
        return read_.contains(key) ? read_[key] : read_.emplace(key, fetch_(storage)).first->second;
    }

private:
    Fetch fetch_;
    std::int64_t allowance_;
    std::map<std::pair<std::string, std::int64_t>, std::string> read_;
};

std::function<Tensor()> readerOf(const Pickle& pickle, const Value& arguments, const Storage& storage,
                                 const std::shared_ptr<Storages>& storages) {
    const auto numbers = [&](std::size_t place) {
        const Value& list = pickle.item(arguments, place, Kind::List);
        if (list.items.size() > 8) throw Error("a tensor in it has too many dimensions");
        std::vector<std::int64_t> values(list.items.size());
        for (std::size_t index = 0; index < values.size(); ++index)
            values[index] = pickle.item(list, index, Kind::Integer).integer;
        return values;
    };
    return [=, first = pickle.item(arguments, 1, Kind::Integer).integer, shape = numbers(2), strides = numbers(3)] {
        double count = 1, last = static_cast<double>(first);
        bool sound = first >= 0 && shape.size() == strides.size();
        for (std::size_t axis = 0; sound && axis < shape.size(); ++axis) {
            sound = shape[axis] > 0 && strides[axis] >= 0;
            count *= static_cast<double>(shape[axis]);
            last += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
        }
        if (!sound || std::max(count, last + 1) > static_cast<double>(storage.count))
            throw Error("a tensor in it reaches beyond its data");
        char* bytes = storages->bytesOf(storage, static_cast<std::int64_t>(count)).data();
        Tensor tensor{shape, std::vector<float>(static_cast<std::size_t>(count))};
        at::from_blob(tensor.values.data(), shape)
            .copy_(at::from_blob(bytes, {storage.count}, storage.type).as_strided(shape, strides, first));
        return tensor;
    };
}

class Collector {
public:
    Collector(const Pickle& pickle, const std::filesystem::path& file, Fetch fetch)
        : pickle_(pickle), storages_(std::make_shared<Storages>(std::move(fetch), file)) {
        visit(pickle.root(), "");
    }

    TensorReaders found;

private:
    void visit(int index, const std::string& key) {
        const Value& value = pickle_[index];
        if (++visits_ > mostVisits) throw Error("it holds too many entries");
        if ((value.kind != Kind::Dict && value.kind != Kind::Call) || std::ranges::count(path_, index) > 0) return;
        if (path_.size() >= deepest || key.size() > longestKey) throw Error("it is nested too deeply");
        path_.push_back(index);
        const std::string& callee = pickle_[value.callee].text;
        const Value& arguments = pickle_[value.argument];
        if (callee.starts_with("torch._utils _rebuild_tensor")) {
            const Storage storage = storageOf(pickle_, pickle_.item(arguments, 0, Kind::Persistent));
            if (c10::isFloatingType(storage.type)) found[key] = readerOf(pickle_, arguments, storage, storages_);
        } else if (callee.starts_with("torch._utils _rebuild_parameter") && !arguments.items.empty()) {
            visit(arguments.items[0], key);
        }
        visit(value.state, key);
        for (std::size_t item = 0; item + 1 < value.items.size(); item += 2) {
            const std::string name = pickle_[value.items[item]].text.substr(0, longestKey);
            // A whole pickled module keeps its children and its weights one level further down.
            const bool inner = name == "_modules" || name == "_parameters" || name == "_buffers";
            visit(name.empty() ? Pickle::none : value.items[item + 1],
                  inner ? key : (key.empty() ? name : std::format("{}.{}", key, name)));
        }
        path_.pop_back();
    }

    const Pickle& pickle_;
    std::shared_ptr<Storages> storages_;
    std::vector<int> path_;
    std::size_t visits_ = 0;
};

template <class Read>
auto fromArchive(const Read& read) {
    try {
        return read();
    } catch (const c10::Error&) {
        throw Error("it is damaged or cut short, or is an archive of something else");
    }
}

/// Gives the bytes of an archive's part, which must be within those bounds.
auto partsOf(const std::filesystem::path& file) {
    const auto archive =
        fromArchive([&] { return std::make_shared<caffe2::serialize::PyTorchStreamReader>(file.string()); });
    return [archive](const std::string& name, std::size_t least, std::size_t most) {
        return fromArchive([&] {
            const std::size_t size = archive->hasRecord(name) ? archive->getRecordSize(name) : 0;
            if (size < least || size > most) throw Error("its part \"" + name + "\" is missing or has the wrong size");
            if (size == 0) return std::string();
            const auto [data, length] = archive->getRecord(name);
            return std::string(static_cast<const char*>(data.get()), length);
        });
    };
}

TensorReaders openArchive(const std::filesystem::path& file) {
    const auto record = partsOf(file);
    if (record("byteorder", 0, 16) == "big") throw Error("it was saved on a big-endian machine");
    const std::string bytes = record("data.pkl", 1, Pickle::mostBytes);
    std::string_view rest = bytes;
    return Collector(Pickle(rest), file,
                     [record](const Storage& storage) {
                         const auto size = static_cast<std::size_t>(storage.bytes());
                         return record("data/" + storage.key, size, size);
                     })
        .found;
}

// Before PyTorch 1.6: three pickles about the format, the object, its storages' keys, and then each storage.
TensorReaders openPickles(const std::filesystem::path& file) {
    const auto read = [file, size = std::filesystem::file_size(file)](std::uint64_t first, std::uint64_t count) {
        if (first > size || count > size - first) throw Error("it is cut short");
        std::string bytes(count, '\0');
        std::ifstream in(file, std::ios::binary);
        if (!in.seekg(static_cast<std::streamoff>(first)).read(bytes.data(), std::ssize(bytes)))
            throw Error("it cannot be read");
        return bytes;
    };
    const std::string start = read(0, std::min<std::uint64_t>(std::filesystem::file_size(file), Pickle::mostBytes));
    std::string_view rest = start;
    for (int preamble = 0; preamble < 3; ++preamble) std::ignore = Pickle(rest);
    const Pickle object(rest), keys(rest);

    std::map<std::string, std::uint64_t> sizes, places;
    for (const Value& value : object.values())
        if (value.kind == Kind::Persistent && object.item(object[value.argument], 0, Kind::Text).text == "storage") {
            const Storage storage = storageOf(object, value);
            sizes[storage.key] = storage.bytes();
        }
    std::uint64_t next = start.size() - rest.size();
    for (const int key : keys[keys.root()].items) {
        const std::string name = keys[key].text.substr(0, longestKey);
        places[name] = next += sizeof(std::int64_t);
        next += sizes[name];
    }
    return Collector(object, file,
                     [read, places](const Storage& storage) {
                         if (!places.contains(storage.key)) throw Error("a tensor in it has no data");
                         return read(places.at(storage.key), storage.bytes());
                     })
        .found;
}

std::string pickled(std::int64_t number, char code = 'J') {
    const auto narrow = static_cast<std::int32_t>(number);
    return code + std::string(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

std::string pickled(const std::string& text) { return pickled(std::ssize(text), 'X') + text; }

std::string pickled(const Tensor& tensor, const std::string& storage) {
    std::string shape, strides;
    std::int64_t stride = std::ssize(tensor.values);
    for (const std::int64_t length : tensor.shape) {
        shape += pickled(length);
        strides += pickled(stride /= length);
    }
    return "ctorch._utils\n_rebuild_tensor_v2\n((" + pickled("storage") + "ctorch\nFloatStorage\n" + pickled(storage) +
           pickled("cpu") + pickled(std::ssize(tensor.values)) + "tQ" + pickled(std::int64_t{0}) + "(" + shape + "t(" +
           strides + "t\x89" + "ccollections\nOrderedDict\n)RtR";
}

std::string pickledJson(const Json& given) {
    if (given.is_null()) return "N";
    if (given.is_string()) return pickled(given.get<std::string>());
    if (given.is_number()) return pickled(given.get<std::int64_t>());
    std::string items = "(";
    for (const auto& item : given.items())
        items += (given.is_object() ? pickled(item.key()) : "") + pickledJson(item.value());
    return given.is_object() ? "}" + items + "u" : items + "t";
}

Json plainValueOf(const Pickle& pickle, const std::vector<std::string>& path) {
    int at = pickle.root();
    for (const std::string& key : path) {
        const std::vector<int>& items = pickle[std::exchange(at, Pickle::none)].items;
        for (std::size_t item = 0; item + 1 < items.size(); item += 2)
            if (pickle[items[item]].text == key) at = items[item + 1];
    }
    const Value& value = pickle[at];
    if (value.kind == Kind::Text) return value.text;
    if (value.kind == Kind::Integer) return value.integer;
    if (value.kind != Kind::List) return nullptr;
    Json numbers = Json::array();
    for (std::size_t item = 0; item < value.items.size(); ++item)
        numbers.push_back(pickle.item(value, item, Kind::Integer).integer);
    return numbers;
}

}  // namespace

std::vector<Json> readTorchValues(const std::filesystem::path& file,
                                  const std::vector<std::vector<std::string>>& paths) {
    const std::string bytes = partsOf(file)("data.pkl", 1, Pickle::mostBytes);
    std::string_view rest = bytes;
    const Pickle pickle(rest);
    std::vector<Json> values(paths.size());
    for (std::size_t index = 0; index < paths.size(); ++index) values[index] = plainValueOf(pickle, paths[index]);
    return values;
}

TensorReaders openTorchFile(const std::filesystem::path& file) {
    std::ifstream in(file, std::ios::binary);
    const int first = in.get();
    if (first != 'P' && first != 0x80) throw Error("it is no PyTorch, TorchScript or safetensors file");
    return first == 'P' ? openArchive(file) : openPickles(file);
}

void writeTorchFile(const std::filesystem::path& file, const StateDict& tensors,
                    const std::map<std::string, std::string>& aliases, const std::string& under, const Json& beside) {
    const auto storageFor = [&](const std::string& key) {
        return std::to_string(std::distance(tensors.begin(), tensors.find(key)));
    };
    std::string pickle = "ccollections\nOrderedDict\n)R(";
    for (const auto& [key, tensor] : tensors) pickle += pickled(key) + pickled(tensor, storageFor(key));
    for (const auto& [alias, key] : aliases) pickle += pickled(alias) + pickled(tensors.at(key), storageFor(key));
    pickle += "u";
    if (!under.empty()) pickle = pickledJson(beside) + pickled(under) + pickle + "s";
    pickle = "\200\2" + pickle + ".";

    std::string bytes;
    caffe2::serialize::PyTorchStreamWriter archive([&](const void* data, std::size_t count) {
        bytes.append(static_cast<const char*>(data), count);
        return count;
    });
    archive.writeRecord("data.pkl", pickle.data(), pickle.size());
    for (const auto& [key, tensor] : tensors)
        archive.writeRecord("data/" + storageFor(key), tensor.values.data(), tensor.values.size() * sizeof(float));
    archive.writeEndOfFile();
    writeAtomically(file, bytes);
}

}  // namespace limn::learn
