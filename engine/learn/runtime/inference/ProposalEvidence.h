#pragma once

#include "engine/core/segmenter/Evidence.h"
#include "engine/learn/runtime/inference/Proposal.h"

namespace limn::learn {

/// A proposal, as the engine reads it.
class ProposalEvidence final : public Evidence {
public:
    ProposalEvidence(Proposal proposal, Plan plan, LabelScheme labels, const Grid& scan);

    [[nodiscard]] LabelMap mask() const;
    [[nodiscard]] std::vector<float> logOdds(LabelValue label, const Lattice& points) const override;
    [[nodiscard]] std::vector<UnsurePlace> unsurePlaces() const override;

private:
    Proposal proposal_;
    Plan plan_;
    LabelScheme labels_;
    Grid scan_;
};

}  // namespace limn::learn
