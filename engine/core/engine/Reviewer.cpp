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

RequestDone Reviewer::replaceDraft(const Reading& reading, Overlap overlap) {
    Flattened whole = flatten(reading.labels, labels_.scheme(), overlap);
    for (const LabelValue drawn : editor_.open().draft().extents().values())
        if (std::ranges::count(whole.outlined, drawn) == 0) whole.outlined.push_back(drawn);
    const RequestDone done = editor_.bringIn(whole, OtherLabels::Overlap);
    for (const std::string& name : reading.event.absent)
        if (findLabel(labels_.scheme(), name) == nullptr) labels_.handle(AddLabel{name});
    for (const Label& label : labels_.scheme()) {
        const bool absent = std::ranges::any_of(reading.event.absent, std::bind_front(sameName, label.name));
        if (absent != (std::ranges::count(editor_.open().absentIfEmpty(), label.value) > 0))
            editor_.markAbsent(label.value, absent);
    }
    return done;
}

void Reviewer::requireSeen() const {
    if (reviewed_.lock() != editor_.current()) return;
    for (const CaseEvent& event : latestSubmitsIn(history()))
        if (std::ranges::count(seen_, event.id) == 0 && event.reader != study_.info().reader)
            throw Error(
                std::format(R"("{}" has submitted this case since it was shown. Review it again.)", event.reader));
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
    const RequestDone done = replaceDraft(placed(all[command.event - 1]), Overlap::Keep);
    study_.addEvent(editor_.open().id(), {.action = CaseEvent::Action::Restored,
                                          .detail = std::format("the label of event {}", command.event)});
    return done;
}

void Reviewer::handle(const Review& /*command*/) {
    const std::vector<Reading> all = readings();
    Reviewed reviewed{{}, scorePairs(editor_.open().id(), all), disagreementsOf(all)};
    LabelScheme scheme = labels_.scheme();
    reviewed_ = editor_.current();
    seen_.clear();
    for (const auto& [event, labels] : all) {
        seen_.push_back(event.id);
        Flattened flat = flatten(labels, scheme, Overlap::Keep);
        scheme = flat.labels;
        reviewed.readings.push_back(
            {event, scheme, std::make_shared<LayeredMask>(std::move(flat.mask), flat.overlapping)});
    }
    publish_(std::move(reviewed));
}

RequestDone Reviewer::handle(const TakeReading& command) {
    requireSeen();
    if (const auto* reader = std::get_if<std::string>(&command.from))
        return replaceDraft(placed(submitOf(*reader)), Overlap::Keep);
    const std::vector<Reading> all = readings();
    if (all.size() < 2) throw Error("A merge needs two readings, and this case has one.");
    const bool byStaple = std::get<TakeReading::Merge>(command.from) == TakeReading::Merge::Staple;
    // Neighbours that STAPLE gives the same voxel must not come to overlap for good.
    const bool anyOverlaps = std::ranges::any_of(all, overlaps, &Reading::labels);
    Reading merge{{}, merged(all, byStaple ? services_.staple : majorityOf)};
    const std::vector<Segment>& segments = merge.labels.segments;
    const auto isEmpty = [](const Segment& segment) { return segment.voxels.empty(); };
    if (!segments.empty() && std::ranges::all_of(segments, isEmpty))
        throw Error("The readers share too little for a merge: nothing would be left.");
    for (const Reading& one : all)
        for (const std::string& name : one.event.absent)
            if (std::ranges::all_of(segments, [&](const Segment& segment) {
                    return !sameName(segment.name, name) || isEmpty(segment);
                }))
                merge.event.absent.push_back(name);
    const RequestDone done = replaceDraft(merge, anyOverlaps ? Overlap::Keep : Overlap::Smaller);
    for (const Segment& segment : segments)
        if (isEmpty(segment)) publish_(Notice{std::format(R"(The merge leaves nothing of "{}".)", segment.name)});
    return done;
}

RequestDone Reviewer::handle(const Agree& command) {
    const LoadedCase& open = editor_.open();
    if (latestSubmitsIn(history()).empty()) throw Error("Nobody has submitted this case yet.");
    if (open.imageWatch().changed())
        throw Error("The image has changed on disk. Open the case again before you review it.");
    if (!command.first && open.draft().history().empty() && open.draft().extents().values().empty())
        throw Error("Your own draft is empty. Take a reader's label or a merge first.");
    requireSeen();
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
