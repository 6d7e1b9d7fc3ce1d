#include "engine/core/study/CaseSummary.h"

#include <map>
#include <numeric>

namespace limn {

std::vector<double> changedSharesOf(std::span<const CaseSummary> cases, std::string_view model) {
    std::multimap<int, double> inOrder;
    for (const CaseSummary& item : cases)
        if (item.changedShare() && (model.empty() || item.submission->model == model))
            inOrder.emplace(item.submitOrder, *item.changedShare());
    std::vector<double> shares;
    shares.reserve(inOrder.size());
    for (const auto& [order, share] : inOrder) shares.push_back(share);
    return shares;
}

std::optional<double> meanShareOf(std::span<const double> shares) {
    if (shares.empty()) return std::nullopt;
    return std::reduce(shares.begin(), shares.end()) / static_cast<double>(shares.size());
}

}  // namespace limn
