#include "engine/core/engine/Reviewer.h"

#include <algorithm>
#include <format>

#include "engine/core/Text.h"
#include "engine/core/measure/MeasureTable.h"

namespace limn {
namespace {

std::string describe(const TakeReading& taken) {
    if (const auto* reader = std::get_if<std::string>(&taken.from)) return "the label of " + *reader;
    return std::get<TakeReading::Merge>(taken.from) == TakeReading::Merge::Staple ? "a merge by STAPLE"
                                                                                  : "a merge by majority";
}

}  // namespace

Reviewer::Reviewer(Study& study, const Services& services, LabelEditor& labels, CaseEditor& editor, Publish publish,
                   std::function<void(const TrainingCase&)> decided)
    : study_(study),
      services_(services),
      labels_(labels),
      editor_(editor),
      publish_(std::move(publish)),
      decided_(std::move(decided)) {}

Reading Reviewer::placed(const CaseEvent& event) const {
    Reading reading = study_.readingOf(event);
    reading.labels = placedOn(std::move(reading.labels), editor_.open().draft().grid());
    return reading;
}

std::vector<Reading> Reviewer::readings() const {
    std::vector<Reading> all;
    for (const CaseEvent& event : latestSubmitsIn(history())) all.push_back(placed(event));
    if (all.empty()) throw Error("Nobody has submitted this case yet.");
    return all;
}

CaseEvent Reviewer::submitOf(const std::string& reader) const {
    std::string names;
    for (const CaseEvent& event : latestSubmitsIn(history())) {
        if (sameName(event.reader, reader)) return event;
        names += std::format(R"({}"{}")", names.empty() ? " It was read by " : ", ", event.reader);
    }
    throw Error(std::format(R"("{}" has not submitted this case.{}{})", reader, names, names.empty() ? "" : "."));
}

RequestDone Reviewer::replaceDraft(const Segmentation& labels, Overlap overlap) {
    Flattened whole = flatten(labels, labels_.scheme(), overlap);
    for (const LabelValue drawn : editor_.open().draft().extents().values())
        if (std::ranges::count(whole.outlined, drawn) == 0) whole.outlined.push_back(drawn);
    return editor_.bringIn(whole, OtherLabels::Overlap);
}

void Reviewer::handle(const ExportHistory& command) {
    requireCsvName(command.file);
    editor_.write(command.file, command.replace, "history",
                  [&] { writeCsv(command.file, csvOf(editor_.open().id(), history())); });
}

RequestDone Reviewer::handle(const RestoreLabel& command) {
    const History all = history();
    if (command.event < 1 || command.event > all.size() || !all[command.event - 1].hasLabel())
        throw Error(std::format("The history of this case has no label as its event {}.", command.event));
    const RequestDone done = replaceDraft(placed(all[command.event - 1]).labels, Overlap::Keep);
    study_.addEvent(editor_.open().id(), {.action = CaseEvent::Action::Restored,
                                          .detail = std::format("the label of event {}", command.event)});
    return done;
}

void Reviewer::handle(const Review& /*command*/) {
    const std::vector<Reading> all = readings();
    Reviewed reviewed{{}, scorePairs(editor_.open().id(), all), disagreementsOf(all)};
    LabelScheme scheme = labels_.scheme();
    for (const auto& [event, labels] : all) {
        Flattened flat = flatten(labels, scheme, Overlap::Keep);
        scheme = flat.labels;
        reviewed.readings.push_back(
            {event, scheme, std::make_shared<LayeredMask>(std::move(flat.mask), flat.overlapping)});
    }
    publish_(std::move(reviewed));
}

RequestDone Reviewer::handle(const TakeReading& command) {
    if (const auto* reader = std::get_if<std::string>(&command.from))
        return replaceDraft(placed(submitOf(*reader)).labels, Overlap::Keep);
    const std::vector<Reading> all = readings();
    if (all.size() < 2) throw Error("A merge needs two readings, and this case has one.");
    const bool byStaple = std::get<TakeReading::Merge>(command.from) == TakeReading::Merge::Staple;
    // Neighbours that STAPLE gives the same voxel must not come to overlap for good.
    const bool anyOverlaps = std::ranges::any_of(all, overlaps, &Reading::labels);
    return replaceDraft(merged(all, byStaple ? services_.staple : majorityOf),
                        anyOverlaps ? Overlap::Keep : Overlap::Smaller);
}

RequestDone Reviewer::handle(const Agree& command) {
    const LoadedCase& open = editor_.open();
    if (latestSubmitsIn(history()).empty()) throw Error("Nobody has submitted this case yet.");
    if (open.imageWatch().changed())
        throw Error("The image has changed on disk. Open the case again before you review it.");
    if (!command.first && open.draft().history().empty() && open.draft().extents().values().empty())
        throw Error("Your own draft is empty. Take a reader's label or a merge first.");
    const RequestDone done = command.first ? handle(*command.first) : RequestDone{};
    if (!open.storageProblem().empty()) throw Error("The case cannot be agreed yet. " + open.storageProblem());
    editor_.warnOfOutOfDate();
    decided_(study_.agree(open.id(), open.draft().layers(), *open.image(),
                          {.action = CaseEvent::Action::Agreed,
                           .detail = command.first ? describe(*command.first) : "the reviewer's own draft"}));
    return done;
}

void Reviewer::handle(const SendBack& command) {
    const std::string comment = trimmed(command.comment);
    if (comment.empty() || comment.size() > 10'000) throw Error("Say what is to be changed, in at most 10,000 bytes.");
    if (latestSubmitsIn(history()).empty()) throw Error("Nobody has submitted this case yet.");
    study_.addEvent(editor_.open().id(), {.action = CaseEvent::Action::SentBack,
                                          .detail = comment,
                                          .to = command.reader.empty() ? "" : submitOf(command.reader).reader});
    decided_({.id = editor_.open().id(), .image = {}, .label = {}});
}

void Reviewer::handle(const MeasureAgreement& /*command*/) {
    AgreementMeasured measured;
    for (const CaseSummary& item : study_.cases()) {
        if (item.standing.readings < 2) continue;
        const auto read = [this](const CaseEvent& event) { return study_.readingOf(event); };
        std::ranges::move(scorePairs(item.id, readingsIn(study_.history(item.id), read)),
                          std::back_inserter(measured.pairs));
    }
    publish_(std::move(measured));
}

}  // namespace limn
