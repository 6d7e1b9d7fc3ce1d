#include "engine/core/learning/TrainerProtocol.h"

#include "engine/core/Error.h"
#include "engine/core/json/Optional.h"
#include "engine/core/training/TrainingJson.h"

namespace limn {

// NOLINTBEGIN: the library's own macro.
#define LIMN_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
LIMN_FIELDS(Derivation, sources)
LIMN_FIELDS(Label, name, value, colour, overlaps, within, derivation)
LIMN_FIELDS(NamedMask, name, file)
LIMN_FIELDS(LabelAlias, name, stored, value)
LIMN_FIELDS(LabelLegend, masks, aliases, removed)
LIMN_FIELDS(TrainingCase, id, image, label, validation, absentIfEmpty, moreChannels, ignored, accepted, legend)
LIMN_FIELDS(ModelVersion, id, file, steps, dice, promoted, provisional, reason, trainingCases, scores, bytes,
            fallenLabel, rescored)
LIMN_FIELDS(VersionRescored, id, scores)
LIMN_FIELDS(TrainerPlan, description)
LIMN_FIELDS(StartTraining, labels, cases, versionFolder, firstVersion, startFrom, promoted, memoryRetries, avoidsGpu,
            unlabelled)
LIMN_FIELDS(RankCases, model, cases)
LIMN_FIELDS(CaseRanked, id, uncertainty)
LIMN_FIELDS(Heartbeat, stage, caseId, stalledSeconds)
LIMN_FIELDS(TrainerWarning, message)
LIMN_FIELDS(TrainerDone, orders)
LIMN_FIELDS(TrainerFailure, message, cause)
#undef LIMN_FIELDS
// NOLINTEND

void to_json(Json& json, const EpochReport& report) { json = packEpoch(report); }
void from_json(const Json& json, EpochReport& report) { report = unpackEpoch(json); }

namespace {

/// A line says under `key` which of its variant's types it holds.
struct Tags {
    const char* key;
    std::vector<std::string> names;
};
const Tags orderTags{"order", {"start", "rank", "case"}};
const Tags newsTags{"event",
                    {"epoch", "version", "ranked", "heartbeat", "warning", "done", "failure", "rescored", "plan"}};

constexpr const char* notUtf8 = "notUtf8";

void packTexts(Json& json) {
    if (json.is_structured())
        for (Json& item : json) packTexts(item);
    else if (const Json bytes = json.is_string() ? packText(json) : Json(); bytes.is_array())
        json = {{notUtf8, bytes}};
}

void unpackTexts(Json& json) {
    if (json.contains(notUtf8))
        json = unpackText(json[notUtf8]);
    else if (json.is_structured())
        for (Json& item : json) unpackTexts(item);
}

std::string encodeLine(const Tags& tags, const auto& message) {
    Json json{{tags.key, tags.names[message.index()]}};
    std::visit([&](const auto& kind) { json.update(kind); }, message);
    packTexts(json);
    return json.dump();
}

template <class Message, std::size_t kind = 0>
std::optional<Message> messageIn(const Tags& tags, const Json& json) {
    if (json.at(tags.key) == tags.names[kind]) return json.get<std::variant_alternative_t<kind, Message>>();
    if constexpr (kind + 1 < std::variant_size_v<Message>) return messageIn<Message, kind + 1>(tags, json);
    return std::nullopt;
}

template <class Message>
Message decodeLine(const Tags& tags, std::string_view line) try {
    Json json = Json::parse(line);
    unpackTexts(json);
    return messageIn<Message>(tags, json).value();
} catch (const std::exception&) {
    throw Error("This line is not part of the trainer's protocol: " + std::string(line.substr(0, 200)));
}

}  // namespace

std::string encodeOrder(const TrainerOrder& order) { return encodeLine(orderTags, order); }

std::string encodeNews(const TrainerNews& news) { return encodeLine(newsTags, news); }

TrainerOrder decodeOrder(std::string_view line) { return decodeLine<TrainerOrder>(orderTags, line); }

TrainerNews decodeNews(std::string_view line) { return decodeLine<TrainerNews>(newsTags, line); }

}  // namespace limn
