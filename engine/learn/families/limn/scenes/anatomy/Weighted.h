#pragma once

#include <functional>
#include <vector>

#include "engine/learn/runtime/data/Random.h"

namespace limn::learn {

/// One of the items, by chances in proportion to their weights. There must be at least one item.
template <class Item, class WeightOf>
const Item& pickWeighted(const std::vector<Item>& items, WeightOf weightOf, Random& random) {
    float total = 0;
    const Item* picked = &items.front();
    for (const Item& item : items) {
        const float weight = std::invoke(weightOf, item);
        total += weight;
        if (random.uniform() * total < weight) picked = &item;
    }
    return *picked;
}

}  // namespace limn::learn
