#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "engine/core/engine/CaseEditor.h"

namespace limn {

/// Measures the open case, keeps its rulers and key images, and reports on it. It never changes a label.
class CaseMeasurer {
public:
    CaseMeasurer(const Services& services, const CaseEditor& editor, const LabelEditor& labels, Publish publish)
        : services_(services), editor_(editor), labels_(labels), publish_(std::move(publish)) {}

    void handle(const Measure& command);
    void handle(const FindUptake& command);
    void handle(const ChangeMarkups& command);
    void handle(const ExportReport& command);

private:
    struct Known {
        std::weak_ptr<const Image> scan, image;
        std::uint64_t digest = 0;
        LabelMeasures measures;
    };

    [[nodiscard]] const std::shared_ptr<const Image>& imageToRead(bool fused) const;
    [[nodiscard]] std::vector<LabelMeasures> measureAll(int channel, bool fused);

    const Services& services_;
    const CaseEditor& editor_;
    const LabelEditor& labels_;
    Publish publish_;
    std::map<std::tuple<LabelValue, int, bool>, Known> known_;  ///< By label, channel and image, as last measured.
};

}  // namespace limn
