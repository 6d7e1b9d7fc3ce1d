#pragma once

#include <algorithm>
#include <vector>

#include "engine/core/edit/Draft.h"

namespace limn {

/// One layer of a draft, as the tools and the models see it: each voxel has one of the layer's labels, or none.
/// It refers to the draft.
class Layer {
public:
    /// That of a label, or the shared one.
    explicit Layer(const Draft& draft, LabelValue label = 0) : draft_(&draft), id_(draft.layers().layerOf(label)) {}

    [[nodiscard]] const Draft& draft() const { return *draft_; }
    [[nodiscard]] const Grid& grid() const { return draft_->grid(); }
    [[nodiscard]] LayerId id() const { return id_; }
    [[nodiscard]] bool isShared() const { return id_ == sharedLayer; }
    [[nodiscard]] bool has(LabelValue label) const { return draft_->layers().layerOf(label) == id_; }

    [[nodiscard]] LabelValue at(VoxelIndex voxel) const;
    [[nodiscard]] Spans voxelsOf(LabelValue label) const { return draft_->layers().voxelsOf(label); }
    [[nodiscard]] const Spans& byHand() const;
    /// For a model. An overlapping label is painted for this, into a map that lasts until the next call.
    [[nodiscard]] const LabelMap& mask() const;

    /// Calls `visit(part, value)` for each part of a span over which the layer is constant.
    template <class Visit>
    void forEachValue(Span span, const Visit& visit) const {
        if (isShared()) return limn::forEachValue(draft_->mask(), span, visit);
        for (const Span held : inRows(draft_->layers().overlapping().at(id_), span.row, span.row + 1)) {
            const int begin = std::max(held.begin, span.begin), end = std::min(held.end, span.end);
            if (begin >= end) continue;
            if (begin > span.begin) visit(Span{span.row, span.begin, begin}, LabelValue{0});
            visit(Span{span.row, begin, end}, id_);
            span.begin = end;
        }
        if (span.length() > 0) visit(span, LabelValue{0});
    }
    /// The part of `spans` where the layer's value is accepted.
    template <class Accept>
    [[nodiscard]] Spans selected(const Spans& spans, const Accept& accept) const {
        Spans result;
        result.reserve(spans.size());
        for (const Span span : spans)
            forEachValue(span, [&](Span part, LabelValue value) {
                if (accept(value)) append(result, part);
            });
        return result;
    }

    /// Those for its labels, oldest first.
    [[nodiscard]] std::vector<Prompt> prompts() const;
    /// Their seeds and hints that the layer agrees with. One that the user has since contradicted is gone.
    /// These seeds pin their voxels, so those of boxes and lassos are among the hints.
    [[nodiscard]] std::vector<Seed> seeds(PromptId except = 0) const;
    [[nodiscard]] std::vector<Seed> hints() const;

    /// The runs that give these voxels a value and a flag, leaving out those that have both already.
    [[nodiscard]] std::vector<Run> runsSetting(const Spans& spans, LabelValue value, bool setByHand) const;
    /// The applied edits, with only their runs and prompts in this layer.
    [[nodiscard]] std::vector<Edit> applied() const;

private:
    const Draft* draft_;
    LayerId id_;
};

/// The shared one first.
[[nodiscard]] std::vector<Layer> layersOf(const Draft& draft);

}  // namespace limn
