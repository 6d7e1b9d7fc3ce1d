#include "engine/learn/families/limn/scenes/AnatomyScene.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/learn/families/limn/scenes/Slices.h"
#include "engine/learn/families/limn/scenes/anatomy/Rendering.h"
#include "engine/learn/families/limn/scenes/anatomy/Weighted.h"
#include "engine/learn/families/limn/scenes/painting/Shapes.h"

namespace limn::learn {
namespace {

class Patient {
public:
    Patient(const Phantom& phantom, Random& random)
        : phantom_(phantom),
          random_(random),
          protocol_(drawProtocol(phantom, random)),
          tissues_(protocol_.modality, random),
          view_(drawView(phantom, protocol_.modality, random)),
          look_(drawAppearance(phantom, view_, protocol_, tissues_, random)),
          volume_(render(phantom, view_, look_, tissues_.gas, random)),
          nextPart_(phantom.parts.size()) {}

    Scene scan() {
        drawNoise();
        probe();
        chooseSubjects();
        addVessels();
        if (pet() || random_.chance(view_.pixelMm < 1.3F ? 0.65F : 0.4F))
            for (int left = random_.integer(1, 6); left > 0; --left) addLesion();

        std::array<std::uint8_t, 256> kept{};
        std::iota(kept.begin(), kept.end(), 0);
        for (std::size_t part = 0; part < phantom_.parts.size(); ++part)
            if (!phantom_.parts[part].labelled && !isBrain(phantom_.parts[part].kind)) kept[part] = 0;
        for (std::uint8_t& part : volume_.parts) part = kept[part];

        Scene scene = scanned(std::move(volume_), view_.slicing, tissues_, std::move(subjects_), random_);
        if (protocol_.randomContrast) scene.units = Units::Unknown;
        return scene;
    }

private:
    [[nodiscard]] bool pet() const { return tissues_.modality == Modality::Pet; }

    // Small voxels are noisy. A real scan that is not enlarged has its own noise already.
    void drawNoise() {
        const Vec3 mm = view_.slicing.spacingMm;
        const float fineness = bounded(1.2F / std::cbrt(mm.x * mm.y * mm.z), 0.35F, 1);
        if (tissues_.modality == Modality::Ct)
            tissues_.noise = fineness * (random_.chance(0.5F) ? random_.uniform(10, 45) : random_.uniform(5, 20));
        if (tissues_.modality == Modality::Mr) tissues_.noise = fineness * random_.logUniform(7, 65);
        if (phantom_.sparse() && view_.pixelMm > 0.65F * phantom_.spacingMm.x)
            tissues_.noise *= random_.uniform(0, 0.6F);
    }

    // Random points tell how much of each part is in view, and where lesions can go.
    void probe() {
        const Vec3 extent = view_.size.centre() * view_.voxelMm() * (2 / view_.pixelMm);
        for (int left = probeCount; left > 0; --left) {
            const Vec3 at = (random_.inCube(0.5F) + Vec3{0.5F, 0.5F, 0.5F}) * extent;
            probes_[volume_.partAt(at)].push_back(at);
        }
    }

    [[nodiscard]] float shareInView(std::uint8_t part) const {
        const Axes& steps = view_.stepsMm;
        const float probeMm3 =
            std::fabs(steps.x.cross(steps.y).dot(steps.z)) * static_cast<float>(view_.size.voxels()) / probeCount;
        return lesser(1, (static_cast<float>(probes_[part].size()) + 0.2F) * probeMm3 / phantom_.parts[part].volumeMm3);
    }

    void chooseSubjects() {
        std::vector<Scene::Subject> groups;
        for (std::size_t index = 1; index < phantom_.parts.size(); ++index) {
            const auto number = static_cast<std::uint8_t>(index);
            const Phantom::Part& part = phantom_.parts[number];
            if (part.weight == 0) continue;
            const float share = shareInView(number);
            const bool sliver = share < 0.06F && probes_[number].size() < probeCount / 100;
            const bool cold = pet() && look_.parts[number].tissue.value < 250;
            const float weight = sliver || cold ? 0 : part.weight * std::sqrt(share) * (number == view_.focus ? 3 : 1);
            subjects_.push_back({number, weight, part.contents, part.whole});

            // Now and then the group is what is meant, and for lobes that show no edge it mostly is.
            const bool seamless = part.kind == TissueKind::Lung || part.kind == TissueKind::Brainstem;
            if (part.whole.size() <= part.contents.size() + 1 || part.kind == TissueKind::Muscle ||
                part.kind == TissueKind::Rib)
                continue;
            Scene::Subject group{number, weight * (part.kind == TissueKind::WhiteMatter ? 1 : 0.05F), part.whole};
            if (seamless && std::ranges::all_of(part.whole, [&](std::uint8_t other) {
                    return phantom_.parts[other].kind == part.kind;
                })) {
                group.weight = 0.8F * weight;
                subjects_.back().weight *= 0.2F;
            }
            std::erase(group.contents, number);
            groups.push_back(group);
        }
        subjects_.insert(subjects_.end(), groups.begin(), groups.end());
    }

    [[nodiscard]] float radiusOf(std::uint8_t part) const {
        return 0.62F * std::cbrt(phantom_.parts[part].volumeMm3) * view_.scale / view_.pixelMm;
    }

    [[nodiscard]] float valueAround(Vec3 at) {
        float sum = 0;
        for (int left = 16; left > 0; --left) sum += volume_.values[volume_.nearest(at + random_.inCube(1.5F))];
        return sum / 16;
    }

    // They stay in their organ's part, as users outline it.
    void addVessels() {
        for (std::size_t part = 1; part < phantom_.parts.size(); ++part) {
            const bool large =
                phantom_.parts[part].kind == TissueKind::Organ && phantom_.parts[part].volumeMm3 > 230e3F;
            if (!large || pet() || probes_[part].empty() || random_.chance(0.35F)) continue;
            const float step =
                tissues_.contrast * (random_.chance(0.7F) ? random_.uniform(20, 90) : -random_.uniform(10, 40));
            const float radius = radiusOf(part);
            for (int left = static_cast<int>(shareInView(part) * radius * view_.pixelMm / 15 + random_.uniform());
                 left > 0; --left) {
                const Vec3 root = random_.pick(probes_[part]);
                const Tissue blood{.value = valueAround(root) + step, .softness = 1.5F};
                const float width = random_.uniform(0.03F, 0.075F) * radius;
                volume_.paint(shapes::tree(random_, root, width, radius), blood, 0,
                              {Placement::Kind::Within, 0, static_cast<std::uint8_t>(part)});
            }
        }
    }

    [[nodiscard]] float pronenessOf(std::uint8_t part) const {
        using enum TissueKind;
        if (phantom_.sparse()) return part == 0 && tissues_.modality == Modality::Ct ? 1 : 0;
        const TissueKind kind = phantom_.parts[part].kind;
        const float proneness = kind == Organ || kind == Kidney || kind == Lung ? 1
                                : kind == WhiteMatter                           ? 0.5F
                                : kind == Muscle                                ? 0.12F
                                : isBone(kind)                                  ? 0.04F
                                                                                : 0;
        return phantom_.parts[part].labelled ? proneness * std::sqrt(static_cast<float>(probes_[part].size())) : 0;
    }

    void addLesion() {
        std::vector<std::uint8_t> parts(phantom_.parts.size());
        std::iota(parts.begin(), parts.end(), 0);
        const std::uint8_t host = pickWeighted(parts, [&](std::uint8_t part) { return pronenessOf(part); }, random_);
        if (pronenessOf(host) == 0) return;
        const Vec3 centre = random_.pick(probes_[host]);

        // A mass grows over its neighbours; other lesions keep within their organ.
        const TissueKind kind = phantom_.parts[host].kind;
        const bool mass = host == 0 || kind == TissueKind::Muscle || (!isBone(kind) && random_.chance(0.12F));
        const Vec3 mm = view_.slicing.spacingMm;
        const float least = std::max({1.5F / view_.pixelMm, 1.6F, 0.6F * mm[view_.slicing.axis] / view_.pixelMm});
        const float most = std::min({(host == 0 ? 25 : 50) / view_.pixelMm, 32.F, radiusOf(host) * (mass ? 1 : 0.5F)});
        if (most < least || volume_.partAt(centre) != host) return;
        const float radius = random_.logUniform(mass ? std::max(least, most / 4) : least, most);
        const Shape shape = radius < 4 || random_.chance(0.5F) ? shapes::ovoid(random_, centre, radius)
                                                               : shapes::lobed(random_, centre, radius, 1);
        const float around = kind == TissueKind::Lung ? tissues_.muscle().value : valueAround(centre);
        if (host == 0 && (around < 15 || around > 100)) return;  // No soft tissue.
        Tissue tissue = tissues_.tumour(around, radius);
        // Real tissue has a texture of its own, which a small lesion must rise above too.
        if (radius < 9 && !pet()) tissue.value += std::copysign(70 / radius * tissues_.contrast, tissue.value - around);

        const auto part = static_cast<std::uint8_t>(nextPart_++);
        volume_.paint(shape, tissue, part, {mass ? Placement::Kind::Over : Placement::Kind::Within, 0, host});
        subjects_.push_back({part, pet() ? 4 : ((mass && host != 0) || radius * view_.pixelMm < 4 ? 2.5F : 1.5F)});
        if (!mass) addContent(subjects_, host, part);
    }

    static constexpr int probeCount = 8000;

    const Phantom& phantom_;
    Random& random_;
    Protocol protocol_;
    TissueSampler tissues_;
    View view_;
    Appearance look_;
    SceneVolume volume_;
    std::size_t nextPart_;
    std::array<std::vector<Vec3>, 256> probes_{};
    std::vector<Scene::Subject> subjects_;
};

}  // namespace

Scene anatomyScene(const Phantom& phantom, Random& random) { return Patient(phantom, random).scan(); }

}  // namespace limn::learn
