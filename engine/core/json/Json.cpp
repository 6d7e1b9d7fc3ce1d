#include "engine/core/json/Json.h"

#include <format>
#include <map>
#include <vector>

#include "engine/core/Error.h"

namespace limn {
namespace {

constexpr std::size_t mostValues = 5'000'000;

/// The library's own builder lets a key that comes twice hide its first value, and is quadratic in an object's size.
class Builder : public nlohmann::json_sax<Json> {
public:
    explicit Builder(RepeatedKey repeated) : repeated_(repeated) {}

    Json take() { return std::move(root_); }

    bool null() override { return add(nullptr); }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(number_integer_t value) override { return add(value); }
    bool number_unsigned(number_unsigned_t value) override { return add(value); }
    bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
    bool string(string_t& value) override { return add(std::move(value)); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
    bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool key(string_t& name) override {
        Container& object = open_.back();
        const auto [place, isNew] = object.places.emplace(name, object.members.size());
        if (!isNew && repeated_ == RepeatedKey::Refuse)
            throw Error("has the key " + Json(name).dump() + " twice in one object. Remove one.");
        if (isNew) object.members.emplace_back(std::move(name), nullptr);
        object.current = place->second;
        return true;
    }
    bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& failure) override {
        const std::string cause = failure.what();
        throw Error("is not valid JSON: " + cause.substr(cause.find("] ") + 2, 300));
    }

private:
    struct Container {
        Json json;
        std::vector<std::pair<std::string, Json>> members{};
        std::map<std::string, std::size_t> places{};  ///< Among the members, by key.
        std::size_t current = 0;
    };

    bool add(Json value) {
        if (++values_ > mostValues)
            throw Error(std::format("holds more than {} values, which is the limit.", mostValues));
        if (open_.empty())
            root_ = std::move(value);
        else if (open_.back().json.is_array())
            open_.back().json.push_back(std::move(value));
        else
            open_.back().members[open_.back().current].second = std::move(value);
        return true;
    }
    bool open(Json empty) {
        if (open_.size() == deepestJson) throw Error(std::format("is nested more than {} deep.", deepestJson));
        open_.push_back({.json = std::move(empty)});
        return true;
    }
    bool close() {
        Container done = std::move(open_.back());
        open_.pop_back();
        if (done.json.is_object())
            done.json = Json::object_t(std::make_move_iterator(done.members.begin()),
                                       std::make_move_iterator(done.members.end()));
        return add(std::move(done.json));
    }

    RepeatedKey repeated_;
    std::vector<Container> open_;
    std::size_t values_ = 0;
    Json root_;
};

}  // namespace

Json parseJson(std::string_view text, RepeatedKey repeated) {
    Builder builder(repeated);
    constexpr bool strict = true, withComments = true;
    Json::sax_parse(text, &builder, Json::input_format_t::json, strict, withComments);
    return builder.take();
}

}  // namespace limn
