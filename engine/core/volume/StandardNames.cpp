#include "engine/core/volume/StandardNames.h"

#include <algorithm>
#include <array>
#include <format>

#include "engine/core/Error.h"

namespace limn {
namespace {

struct Organ {
    const char *name, *code;
    bool isPaired = false;
};
constexpr auto organs = std::to_array<Organ>({
    {"A_Aorta", "15825003^Aorta"},
    {"A_Carotid", "32062004^Common carotid artery", true},
    {"A_Pulmonary", "81040000^Pulmonary artery"},
    {"Bladder", "89837001^Bladder"},
    {"Bone_Mandible", "91609006^Mandible"},
    {"Bowel_Small", "30315005^Small intestine"},
    {"BrachialPlex", "36582005^Brachial plexus", true},
    {"Brain", "12738006^Brain"},
    {"Brainstem", "119238007^Brain Stem"},
    {"Breast", "76752008^Breast", true},
    {"Bronchus", "955009^Bronchus", true},
    {"Cavity_Oral", "74262004^oral cavity"},
    {"Cerebellum", "113305005^Cerebellum"},
    {"Cervix", "71252005^Cervix"},
    {"Colon", "71854001^Colon"},
    {"Colon_Sigmoid", "60184004^Sigmoid colon"},
    {"Duodenum", "38848004^Duodenum"},
    {"Esophagus", "32849002^Esophagus"},
    {"Eye", "81745001^Eye", true},
    {"Femur", "71341001^Femur", true},
    {"Femur_Head", "2812003^Femoral head", true},
    {"Gallbladder", "28231008^Gallbladder"},
    {"Glnd_Adrenal", "23451007^Adrenal gland", true},
    {"Glnd_Lacrimal", "13561001^Lacrimal gland", true},
    {"Glnd_Submand", "54019009^Submandibular gland", true},
    {"Glnd_Thyroid", "69748006^Thyroid"},
    {"Heart", "80891009^Heart"},
    {"Hippocampus", "5366008^Hippocampus", true},
    {"Humerus", "85050009^Humerus", true},
    {"Kidney", "64033007^Kidney", true},
    {"Larynx", "4596009^Larynx"},
    {"Lens", "78076003^Lens", true},
    {"Lips", "48477009^Lip"},
    {"Liver", "10200004^Liver"},
    {"Lung", "39607008^Lung", true},
    {"OpticChiasm", "244453006^Optic chiasm"},
    {"OpticNrv", "18234004^optic nerve", true},
    {"Ovary", "15497006^Ovary", true},
    {"Pancreas", "15776009^Pancreas"},
    {"Parotid", "45289007^Parotid gland", true},
    {"Pharynx", "54066008^Pharynx"},
    {"Pituitary", "56329008^Pituitary"},
    {"Prostate", "41216001^Prostate"},
    {"Rectum", "34402009^Rectum"},
    {"Sacrum", "54735007^Sacrum"},
    {"SeminalVes", "64739004^Seminal Vesicle"},
    {"Skin", "39937001^Skin"},
    {"SpinalCord", "2748008^Spinal cord"},
    {"Spleen", "78961009^Spleen"},
    {"Stomach", "69695003^Stomach"},
    {"Trachea", "44567001^Trachea"},
    {"Urethra", "13648007^Urethra"},
    {"Uterus", "35039007^Uterus"},
    {"V_Portal", "32764006^Portal vein"},
    {"V_Venacava_I", "64131007^Inferior vena cava"},
    {"V_Venacava_S", "48345005^Superior vena cava"},
    {"Vagina", "76784001^Vagina"},
});

std::string entryOf(std::string_view category, std::string_view type, std::string_view side = "^^") {
    return std::format(
        "Segmentation category and type - DICOM master list~SCT^{}~SCT^{}~{}~Anatomic codes - DICOM master list~^^~^^",
        category, type, side);
}

std::string entryOfLesion(std::string_view type) {
    return entryOf("49755003^Morphologically Abnormal Structure", type);
}

LabelScheme listStandardLabels() {
    constexpr std::string_view anatomy = "91723000^Anatomical Structure";
    LabelScheme all;
    for (const char* name : {"GTV", "GTVp", "GTVn"})
        all.push_back({name, 0, {255, 64, 64}, false, entryOfLesion("108369006^Neoplasm"), "GTV", {}, true});
    for (const char* name : {"CTV", "CTVp", "CTVn"})
        all.push_back({name, 0, {255, 176, 48}, false, {}, "CTV", {}, true});
    all.push_back({"ITV", 0, {240, 120, 232}, false, {}, "CTV", {}, true});
    for (const char* name : {"PTV", "PTV_High", "PTV_Mid", "PTV_Low"})
        all.push_back({name, 0, {72, 148, 255}, false, {}, "PTV", {}, true});
    all.push_back({"Body", 0, {96, 200, 120}, false, entryOf(anatomy, "38266002^Entire body"), "EXTERNAL", {}, true});
    for (const auto& [name, code, isPaired] : organs) {
        const auto add = [&](std::string_view ending, std::string_view side) {
            all.push_back({std::format("{}{}", name, ending), 0, {}, false, entryOf(anatomy, code, side), "ORGAN"});
        };
        add(isPaired ? "_L" : "", isPaired ? "SCT^7771000^Left" : "^^");
        if (isPaired) add("_R", "SCT^24028007^Right");
    }
    return all;
}

}  // namespace

const LabelScheme& standardLabels() {
    static const LabelScheme all = listStandardLabels();
    return all;
}

bool isTarget(const Label& label) {
    const auto isKind = [&](const char* kind) { return label.roiType == kind || label.name.starts_with(kind); };
    return std::ranges::any_of(std::array{"GTV", "CTV", "ITV", "PTV", "EXTERNAL"}, isKind);
}

std::span<const LabelTemplate> labelTemplates() {
    static const std::vector<LabelTemplate> all{
        {"Targets", {"GTV", "CTV", "PTV", "Body"}},
        {"Head and neck",
         {"Brain", "Brainstem", "SpinalCord", "OpticChiasm", "OpticNrv_L", "OpticNrv_R", "Eye_L", "Eye_R", "Parotid_L",
          "Parotid_R", "Glnd_Submand_L", "Glnd_Submand_R", "Cavity_Oral", "Bone_Mandible", "Larynx", "Glnd_Thyroid"}},
        {"Thorax", {"Lung_L", "Lung_R", "Heart", "A_Aorta", "Trachea", "Esophagus", "SpinalCord"}},
        {"Abdomen",
         {"Liver", "Spleen", "Kidney_L", "Kidney_R", "Pancreas", "Stomach", "Duodenum", "Gallbladder", "Bowel_Small"}},
        {"Pelvis", {"Bladder", "Rectum", "Prostate", "SeminalVes", "Colon_Sigmoid", "Femur_Head_L", "Femur_Head_R"}},
        {"Liver and tumour", {"Liver", "Tumour"}},
        {"Brain tumour", {"Whole tumour", "Tumour core", "Enhancing tumour"}},
        {"PET", {"Lesions"}}};
    return all;
}

LabelScheme labelsOfTemplate(std::string_view name) {
    std::string known;
    for (const LabelTemplate& one : labelTemplates()) {
        known += std::format("{}{}", known.empty() ? "" : ", ", one.name);
        if (!sameName(one.name, name)) continue;
        LabelScheme labels;
        for (const std::string_view own : one.labels) {
            const Label* standard = findLabel(standardLabels(), own);
            labels.push_back(standard != nullptr ? *standard
                                                 : Label{.name = std::string(own),
                                                         .terminology = entryOfLesion("52988006^Lesion"),
                                                         .overlaps = true});
            labels.back().group = one.name;
        }
        return labels;
    }
    throw Error(std::format(R"(There is no template "{}". The templates are {}.)", name, known));
}

}  // namespace limn
