#include "engine/learn/families/limn/scenes/ShapeScene.h"

#include <algorithm>

#include "engine/learn/families/limn/scenes/Slices.h"
#include "engine/learn/families/limn/scenes/painting/Shapes.h"
#include "engine/learn/families/limn/scenes/painting/TissueSampler.h"

namespace limn::learn {
namespace {

constexpr int side = 111;
using Kind = Placement::Kind;

Modality drawShapesModality(Random& random) {
    const float draw = random.uniform();
    return draw < 0.48F ? Modality::Ct : (draw < 0.85F ? Modality::Mr : Modality::Pet);
}

// Hard and small things are placed first, and soft ones mould themselves around them.
class Composer {
public:
    explicit Composer(Random& random)
        : random_(random),
          tissues_(drawShapesModality(random_), random_),
          volume_(side, tissues_.fat(), random_),
          scale_(random_.logUniform(0.55F, 1.6F)),
          fatPlanes_(random_.logUniform(0.4F, 2.5F)),
          crowd_(volume_.size.centre()),
          crowdReach_(std::min(45.F, size(24, 38))) {}

    Scene compose() {
        const float layout = random_.uniform();
        if (layout < (pet() ? 0.5F : 0.6F))
            trunk();
        else if (layout < (pet() ? 1 : 0.85F))
            limb();
        else
            jumble();

        const bool thick = !pet() && random_.chance(0.3F);
        const float mm = pet() ? random_.uniform(2, 4) : random_.logUniform(0.6F, thick ? 2 : 3);
        Slicing slicing{.axis = random_.chance(0.7F) ? 2 : random_.integer(0, 1), .planes = thick ? 3 : 1};
        slicing.spacingMm = {mm, mm, mm};
        slicing.spacingMm[slicing.axis] *= static_cast<float>(slicing.planes);
        return scanned(std::move(volume_), slicing, tissues_, std::move(subjects_), random_);
    }

private:
    [[nodiscard]] bool pet() const { return tissues_.modality == Modality::Pet; }
    float size(float low, float high) { return scale_ * random_.logUniform(low, high); }
    Placement moulded() {
        return {Kind::Moulded, random_.chance(0.35F) ? 0 : std::min(3.F, fatPlanes_ * random_.logUniform(0.4F, 1.5F))};
    }
    template <class Work>
    void repeat(int low, int high, const Work& work) {
        for (int left = random_.integer(low, high); left > 0; --left) work();
    }

    // Everything goes into one part of the scene, because crowding is what makes outlines hard.
    Vec3 anywhere() { return crowd_ + random_.inCube(crowdReach_); }
    Vec3 freeSpot() {
        Vec3 best = anywhere();
        for (int attempt = 0; attempt < 12 && volume_.clearanceAt(best) < 5; ++attempt)
            if (const Vec3 other = anywhere(); volume_.clearanceAt(other) > volume_.clearanceAt(best)) best = other;
        return best;
    }
    Vec3 alongBody() { return Vec3{0, 0, 1} + random_.inCube(0.2F); }

    std::uint8_t add(const Shape& shape, const Tissue& tissue, Placement placement, float weight) {
        lastPart_ = std::min<int>(lastPart_ + 1, outsideScan - 1);
        volume_.paint(shape, tissue, lastPart_, placement);
        // PET shows little of anything that is not hot.
        if (pet()) weight = std::max(tissue.value, tissue.rim) > 250 ? weight : 0;
        if (weight > 0) subjects_.push_back({lastPart_, weight});
        return lastPart_;
    }

    void wall(float radius, float muscleWidth) {
        const float angle = random_.within(3.2F),
                    offset = std::max(0.F, radius - crowdReach_) * random_.uniform(0.4F, 1.1F);
        const Vec3 centre = crowd_ + Vec3{std::cos(angle), std::sin(angle), 0} * offset;
        const Vec3 radii{radius * random_.uniform(1, 1.4F), radius, radius * random_.logUniform(3, 20)};
        const float fat = size(2, 12);
        volume_.enclose(centre, radii, fat, muscleWidth, tissues_.muscle(), ++lastPart_, tissues_.gas);
    }

    void spine() {
        const float radius = size(6, 12), height = radius * random_.uniform(0.9F, 1.4F),
                    disc = height * random_.uniform(0.2F, 0.45F);
        const Axes axes = random_.rotation(0.35F);
        const Vec3 middle = freeSpot();
        const Tissue bone = tissues_.bone();
        std::vector<std::uint8_t> column;
        for (int level = -4; level <= 4; ++level) {
            const Vec3 centre = middle + axes.z * (static_cast<float>(level) * (height + disc));
            column.push_back(
                add(shapes::vertebra(random_, centre, axes, radius, height), bone, {Kind::Moulded, 0.4F}, 0.2F));
        }
        for (Scene::Subject& subject : subjects_)
            if (std::ranges::count(column, subject.part) > 0) subject.whole = column;
        const Vec3 reach = axes.z * (4.5F * (height + disc)), canal = middle + axes.y * (1.15F * radius);
        Tissue discs = tissues_.muscle();
        discs.value += tissues_.contrast * random_.uniform(0, 45);
        add({.rods = {{middle - reach, middle + reach, 0.88F * radius, 0.88F * radius}}}, discs, {}, 0);
        add({.rods = {{canal - reach, canal + reach, 0.4F * radius, 0.4F * radius}}}, tissues_.fluidSac(), {}, 0.1F);
        for (const float way : {-1.F, 1.F}) {
            // The great vessels lie against the spine, and muscles beside and behind it.
            const Vec3 front =
                middle + axes * (Vec3{way * random_.uniform(0.3F, 0.9F), -random_.uniform(1.3F, 1.6F), 0} * radius);
            vessel(front, axes.z, radius * random_.uniform(0.4F, 0.7F), 0.04F, 1.2F);
            muscle(middle + axes * (Vec3{1.2F * way, 2.3F, 0} * radius), axes.z, 1.25F * radius);
            if (random_.chance(0.6F)) muscle(middle + axes.x * (1.6F * way * radius), axes.z, 0.8F * radius);
        }
    }

    void vessel(Vec3 through, Vec3 heading, float radius, float curl, float weight) {
        const Tissue blood = tissues_.vessel();
        const Shape shape = shapes::tube(random_, through, heading, radius, random_.uniform(70, 220), curl);
        add(shape, blood, moulded(), weight);
        repeat(0, 2, [&] {
            const Vec3 root = random_.pick(shape.rods).from;
            add(shapes::tree(random_, root, radius * random_.uniform(0.25F, 0.45F), 30), blood, {}, 0);
        });
    }

    void muscle(Vec3 through, Vec3 heading, float radius) {
        Shape shape = shapes::tube(random_, through, heading, radius, random_.uniform(50, 160), 0.08F);
        shape.undulation = std::min(radius / 6, 1.5F);
        const Tissue tissue = tissues_.muscle();
        add(shape, tissue, moulded(), 0.15F);
    }

    void solidOrgan(float radius, float weight) {
        const Vec3 centre = freeSpot();
        const Shape shape =
            random_.chance(0.3F) ? shapes::bean(random_, centre, radius) : shapes::lobed(random_, centre, radius, 0.4F);
        const Tissue tissue = tissues_.solidOrgan();
        const std::uint8_t organ = add(shape, tissue, moulded(), weight);
        if (radius < 12) return;
        const Placement inside{Kind::Within, 0, organ};
        const Tissue blood = tissues_.vessel();
        repeat(0, 3, [&] {
            const Vec3 root = centre + random_.inCube(radius / 2);
            volume_.paint(shapes::tree(random_, root, random_.uniform(0.04F, 0.1F) * radius, radius), blood, 0, inside);
        });
        repeat(-2, 4, [&] {
            const Vec3 at = centre + random_.inCube(0.6F * radius);
            const float lesionRadius = random_.logUniform(1.5F, radius / 3);
            if (volume_.partAt(at) != organ) return;
            const Shape lesion = shapes::ovoid(random_, at, lesionRadius);
            const std::uint8_t part = add(lesion, tissues_.tumour(tissue.value, lesionRadius), inside, 0.6F);
            addContent(subjects_, organ, part);
        });
    }

    void hollowOrgan(float radius, bool holdsFluid) {
        const Vec3 centre = freeSpot();
        const Shape shape = holdsFluid && random_.chance(0.6F) ? shapes::ovoid(random_, centre, radius)
                                                               : shapes::pouch(random_, centre, radius);
        const Tissue tissue = holdsFluid ? tissues_.fluidSac() : tissues_.gut(centre.y - radius, radius);
        add(shape, tissue, moulded(), 1.5F);
    }

    // A chamber of the heart or an aneurysm, with the vessels that open into it and have no edge against it.
    void bloodPool(float radius) {
        const Vec3 centre = freeSpot();
        Shape shape = shapes::lobed(random_, centre, radius, 0.3F);
        Tissue blood = tissues_.vessel();
        blood.rimWidth = 0;
        std::vector<Shape> branches;
        repeat(2, 5, [&] {
            const Vec3 heading = random_.direction();
            const float width = radius * random_.uniform(0.2F, 0.4F);
            const Vec3 mouth = centre + heading * (1.3F * radius);
            shape.rods.push_back({centre, mouth, 1.3F * width, width});
            branches.push_back(shapes::tree(random_, mouth, width, 2 * radius));
        });
        add(shape, blood, moulded(), 2);
        for (const Shape& branch : branches) add(branch, blood, {}, 0);
        repeat(1, 3, [&] {
            const Vec3 beside = centre + random_.direction() * (1.7F * radius);
            Tissue walled = blood;
            walled.rimWidth = random_.logUniform(0.7F, 0.3F * radius + 1);
            walled.rim = tissues_.muscle().value;
            add(shapes::ovoid(random_, beside, radius * random_.uniform(0.6F, 1.2F)), walled, {}, 0);
        });
    }

    void mass(float radius, float weight) {
        const Vec3 centre = anywhere();
        const float around = volume_.values[volume_.size.nearest(centre)];
        if (volume_.partAt(centre) == 0 && volume_.clearanceAt(centre) < 0) return;
        const bool softTissue =
            volume_.partAt(centre) == 0 || std::abs(around) > 250 * tissues_.contrast || random_.chance(0.5F);
        const Shape shape =
            random_.chance(0.4F) ? shapes::ovoid(random_, centre, radius) : shapes::lobed(random_, centre, radius, 1);
        // A mass pushes a thin, broken layer of fat ahead of it.
        if (random_.chance(0.5F)) {
            Shape halo = shape;
            const float width = random_.uniform(0.3F, 1.2F);
            for (Shape::Lump& lump : halo.lumps)
                lump = {lump.centre + random_.inCube(1), lump.radii + Vec3{width, width, width}, lump.axes};
            volume_.paint(halo, tissues_.fat(), 0, {Kind::Over});
        }
        add(shape, tissues_.tumour(softTissue ? tissues_.muscle().value : around, radius), {Kind::Over}, weight);
    }

    void trunk() {
        if (random_.chance(0.75F)) {
            const float radius = size(42, 75);
            wall(radius, size(2.5F, 6));
        }
        if (random_.chance(0.65F)) spine();
        if (random_.chance(0.25F)) bloodPool(size(10, 19));
        repeat(0, 4, [&] {
            const Vec3 through = freeSpot(), heading = random_.direction();
            const Shape rib = shapes::tube(random_, through, heading, size(1.5F, 3.5F), 70, 0.12F);
            add(rib, tissues_.bone(), {Kind::Over}, 0.2F);
        });
        repeat(0, 2, [&] {
            const Vec3 through = freeSpot(), heading = alongBody();
            vessel(through, heading, size(2.5F, 8), 0.1F, 0.8F);
        });
        repeat(1, 2, [&] {
            const float radius = size(8, 16);
            const Shape shape = shapes::bean(random_, freeSpot(), radius);
            const Tissue tissue = random_.chance(0.6F) ? tissues_.rimmedOrgan(radius) : tissues_.solidOrgan();
            add(shape, tissue, moulded(), 1.5F);
        });
        repeat(1, 2, [&] { hollowOrgan(size(5, 17), true); });
        repeat(0, 2, [&] { hollowOrgan(size(9, 18), false); });
        repeat(1, 2, [&] { solidOrgan(size(20, 38), 2.5F); });
        repeat(1, 3, [&] { solidOrgan(size(6, 20), 1.2F); });
        if (random_.chance(0.3F)) {
            const Vec3 centre = freeSpot();
            const Shape lung = shapes::lobed(random_, centre, size(20, 40), 0.2F);
            add(lung, tissues_.lung(), {Kind::Moulded, 0}, 1.5F);
        }
        repeat(4, 14, [&] {
            const Vec3 through = freeSpot(), heading = random_.direction();
            const float radius = size(2.5F, 8);
            const Shape loop = shapes::tube(random_, through, heading, radius, random_.uniform(25, 90), 0.55F);
            const Tissue tissue = tissues_.gut(through.y - radius, radius);
            add(loop, tissue, moulded(), 0.1F);
        });
        repeat(-2, 10, [&] {
            const Vec3 through = crowd_ + random_.inCube(1.4F * crowdReach_), heading = alongBody();
            if (random_.chance(0.5F))
                muscle(through, heading, size(6, 16));
            else
                solidOrgan(size(9, 20), 0.4F);
        });
        repeat(1, 5, [&] {
            const Vec3 root = freeSpot();
            const Shape branches = shapes::tree(random_, root, size(0.7F, 1.8F), 35);
            add(branches, tissues_.vessel(), {}, 0);
        });
        repeat(pet() ? 2 : -2, pet() ? 5 : 2, [&] { mass(size(3, 18), 1.2F); });
    }

    void limb() {
        const float radius = size(42, 80);
        wall(radius, size(2, 6));
        repeat(1, 2, [&] {
            const Vec3 through = freeSpot(), heading = alongBody();
            const Shape shaft = shapes::tube(random_, through, heading, size(4, 10), 200, 0.04F);
            Tissue bone = tissues_.bone();
            bone.rimWidth *= 2;
            add(shaft, bone, {}, 0.5F);
        });
        repeat(1, 4, [&] {
            const Vec3 through = freeSpot(), heading = alongBody();
            vessel(through, heading, size(1.2F, 4), 0.08F, 0.2F);
        });
        repeat(8, 18, [&] {
            const Vec3 through = freeSpot() + random_.inCube(12), heading = alongBody();
            muscle(through, heading, size(9, 22));
        });
        repeat(2, 3, [&] { mass(size(7, 24), 3); });
        repeat(0, 3, [&] { mass(size(2, 6), 0.7F); });
    }

    void jumble() {
        repeat(20, 36, [&] {
            const Vec3 centre = freeSpot(), heading = random_.direction();
            const float radius = size(4, 28), kind = random_.uniform(), curl = random_.uniform(0.05F, 0.5F);
            const Shape shape = kind < 0.2F    ? shapes::ovoid(random_, centre, radius)
                                : kind < 0.5F  ? shapes::lobed(random_, centre, radius, 1)
                                : kind < 0.65F ? shapes::bean(random_, centre, radius)
                                : kind < 0.8F  ? shapes::pouch(random_, centre, radius)
                                               : shapes::tube(random_, centre, heading, 1 + radius / 3, 80, curl);
            const Tissue tissue = tissues_.anything(radius);
            add(shape, tissue, radius < 10 && random_.chance(0.5F) ? Placement{Kind::Over} : moulded(), 1);
        });
    }

    Random& random_;
    TissueSampler tissues_;
    SceneVolume volume_;
    float scale_, fatPlanes_;
    Vec3 crowd_;
    float crowdReach_;
    std::uint8_t lastPart_ = 0;
    std::vector<Scene::Subject> subjects_;
};

}  // namespace

Scene shapeScene(Random& random) { return Composer(random).compose(); }

}  // namespace limn::learn
