#include "engine/learn/families/limn/scenes/anatomy/Relations.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace limn::learn {
namespace {

using Contacts = std::vector<std::array<int, 256>>;

// How many voxel faces each pair of parts shares.
Contacts contactsOf(const Phantom& phantom) {
    Contacts contacts(phantom.parts.size());
    const Size3 size = phantom.size;
    for (int row = 0; row < size.rows(); ++row) {
        const std::uint8_t* here = &phantom.partOf[size.rowStart(row)];
        const std::uint8_t* before = row % size.y > 0 ? here - size.x : here;
        const std::uint8_t* below = row >= size.y ? here - size.offset(0, 0, 1) : here;
        for (int x = 0; x < size.x; ++x)
            for (const std::uint8_t other : {here[std::max(x - 1, 0)], before[x], below[x]})
                if (other != here[x]) ++contacts[other][here[x]], ++contacts[here[x]][other];
    }
    return contacts;
}

float popularity(TissueKind kind) {
    using enum TissueKind;
    switch (kind) {
        case Tumour:
        case Organ:
        case Kidney:
            return 3;
        case Lung:
        case Fluid:
        case Brainstem:
        case Gland:
        case Vertebra:
        case Nucleus:
        case Ventricle:
            return 2;
        case Bone:
        case Gut:
        case Artery:
        case Cord:
            return 1.6F;
        case Vein:
        case Muscle:
            return 1.1F;
        case Rib:
        case Disc:
        case Cartilage:
        case Air:
            return 0.7F;
        case Unknown:
        case Tendon:
            return 0.4F;
        case WhiteMatter:
        case Fat:
            return 0.15F;
        case Cortex:
        case SpinalFluid:
        case Skin:
            return 0.03F;
    }
    return 0;
}

// Near 1 for a lump, and small for a shell or a mesh, which few would outline.
float compactness(const Phantom::Part& part, int faces, Vec3 mm) {
    const float width = std::cbrt(part.volumeMm3 / (mm.x * mm.y * mm.z));
    const float ratio = 18 * width * width / static_cast<float>(faces + 1);
    return lesser(1, ratio * ratio);
}

std::vector<std::uint8_t> wholeOf(const Phantom& phantom, const Contacts& contacts, std::uint8_t number) {
    using enum TissueKind;
    const TissueKind kind = phantom.parts[number].kind;
    const bool connected =
        kind == Artery || kind == Vein || kind == Gut || kind == Lung || kind == Ventricle || kind == Brainstem;
    std::vector<std::uint8_t> whole{number};
    const auto gather = [&](const auto& belongs) {
        for (std::size_t other = 1; other < phantom.parts.size(); ++other)
            if (belongs(phantom.parts[other].kind, other) && std::ranges::count(whole, other) == 0)
                whole.push_back(other);
    };
    if (kind == Vertebra || kind == Rib) gather([&](TissueKind its, std::size_t) { return its == kind; });
    if (kind == Bone)
        gather([&](TissueKind its, std::size_t other) { return isBone(its) && contacts[number][other] > 0; });
    if (kind == Muscle)
        gather([&](TissueKind its, std::size_t other) { return its == kind && contacts[number][other] > 20; });
    for (std::size_t reached = 0; connected && reached < whole.size(); ++reached)
        gather([&](TissueKind its, std::size_t other) { return its == kind && contacts[whole[reached]][other] > 0; });
    if (whole.size() == 1 && isBrain(kind)) gather([](TissueKind its, std::size_t) { return isBrain(its); });
    return whole;
}

}  // namespace

void relateParts(Phantom& phantom) {
    using enum TissueKind;
    const Contacts contacts = contactsOf(phantom);
    std::vector<Phantom::Part>& parts = phantom.parts;
    // How far a large organ goes is the slowest thing to learn.
    const auto bulk = [](const Phantom::Part& part) {
        const float most = part.kind == Organ || part.kind == Lung ? 5 : 1.6F;
        return bounded(std::sqrt(part.volumeMm3 / 20'000), 0.05F, 1) * bounded(part.volumeMm3 / 110'000, 1, most);
    };
    for (std::size_t number = 1; number < parts.size(); ++number) {
        Phantom::Part& part = parts[number];
        if (!part.labelled || part.points.empty()) continue;
        // Two dozen ribs are not asked for two dozen times as often as the one liver.
        float peers = 0;
        for (const Phantom::Part& other : parts) peers += other.labelled && other.kind == part.kind ? bulk(other) : 0;
        part.weight = popularity(part.kind) * bulk(part) / std::sqrt(std::max(1.F, peers / 3));
        part.whole = wholeOf(phantom, contacts, number);
        const int surface = std::reduce(contacts[number].begin(), contacts[number].end());
        if (part.kind == Unknown) part.weight *= compactness(part, surface, phantom.spacingMm);

        if (part.kind != Artery && part.kind != Vein && part.kind != Fluid && part.kind != Tumour) continue;
        for (std::size_t host = 1; host < parts.size(); ++host)
            if (const TissueKind kind = parts[host].kind;
                (kind == Organ || kind == Kidney || kind == Lung) && 2 * contacts[number][host] > surface) {
                parts[host].contents.push_back(number);
                if (part.whole.size() == 1) part.whole.push_back(host);
            }
    }
    for (Phantom::Part& part : parts)
        for (std::size_t member = 0; member < part.whole.size(); ++member)
            for (const std::uint8_t content : parts[part.whole[member]].contents)
                if (std::ranges::count(part.whole, content) == 0) part.whole.push_back(content);
}

}  // namespace limn::learn
