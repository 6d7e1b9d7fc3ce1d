#include "engine/learn/families/limn/scenes/anatomy/TissueKind.h"

#include <cctype>
#include <regex>
#include <utility>
#include <vector>

namespace limn::learn {

std::string withoutSide(std::string_view name) {
    std::string words, word;
    for (const unsigned char letter : std::string(name) + ' ') {
        if (std::isalpha(letter) != 0) {
            word += static_cast<char>(std::tolower(letter));
            continue;
        }
        if (!word.empty() && word != "left" && word != "right" && word != "l" && word != "r")
            words += (words.empty() ? "" : " ") + word;
        word.clear();
    }
    return words;
}

TissueKind tissueKindOf(std::string_view name) {
    using enum TissueKind;
    // The first match wins: a "vertebral artery" is no vertebra, and a "renal pelvis" no bone.
    static const std::vector<std::pair<TissueKind, std::regex>> beginnings = [] {
        std::vector<std::pair<TissueKind, std::regex>> all;
        for (const auto& [kind, words] : std::initializer_list<std::pair<TissueKind, std::string>>{
                 {Tumour, "tumou?r|lesion|cancer|sarcoma|metasta|nodule|gtv|mass\\b"},
                 {Vein, "vein|vena|jugular"},
                 {Artery, "arter|aort|carotid|trunk|atri|heart|vessel"},
                 {Tendon, "tendon|ligament|menisc|iliotibial"},
                 {Disc, "dis[ck]|intervertebral"},
                 {Cartilage, "cartilag"},
                 {Fat, "fat|adipose"},
                 {Skin, "skin"},
                 {Muscle,
                  "muscle|myocard|glute|autochthon|(ilio)?psoas|masseter|temporalis|pterygoid|capitis|scalen|"
                  "sternocleido|digastric|buccinator|constrictor|tongue|levator|trapezius|(mylo|stylo|genio)hyoid|"
                  "orbicularis|zygomaticus|longus|rectus|oblique|platysma|\\w+(glossus|pharyngeus)|depressor"},
                 {Fluid, "(gall)?bladder|cyst|renal pelvis|ureter|eye|bile"},
                 {SpinalFluid, "csf|cerebrospinal"},
                 {Ventricle, "ventricle|aqueduct"},
                 {Cord, "spinal ?c|cord|nerve|chiasm"},
                 {Brainstem, "brain ?stem|pons|midbrain|medulla"},
                 {WhiteMatter, "white|callosum|fornix|commissure|tract|ventral dc"},
                 {Cortex, "cortex|gyr[iu]|lobule|insula|(pre)?cuneus|pole|sulcus|cerebell|brain|[ivx]+[ab]?\\b"},
                 {Nucleus,
                  "nucle|(hypo)?thalam|caudate|putamen|pallid|hippocamp|amygdal|accumbens|substantia|genicul|pulvinar|"
                  "mamm?illary|claustrum|collicul|choroid"},
                 {Vertebra, "vertebra|sacrum|coccyx|(cervical|thoracic|lumbar|atlas|axis)$"},
                 {Rib, "ribs?\\b"},
                 {Bone, "bone|skull|mandib|hyoid|clavic|stern|scapul|humer|femur|tibia|fibula|patella|hip|pelvis"},
                 {Lung, "lung"},
                 {Air, "air|trachea|bronch"},
                 {Gut, "gut|stomach|bowel|colon|duoden|ileum|jejun|rectum|o?esophag|intestin"},
                 {Kidney, "kidney"},
                 {Organ, "liver|spleen|pancrea|prostat|uterus"},
                 {Gland, "gland|parotid|thyroid|adrenal"}})
            all.emplace_back(kind, "\\b(" + words + ")");
        return all;
    }();
    // Names such as "LeftParotid" run their words together.
    static const std::regex capital("([a-z])([A-Z][a-z])");
    const std::string words = withoutSide(std::regex_replace(std::string(name), capital, "$1 $2"));
    for (const auto& [kind, pattern] : beginnings)
        if (std::regex_search(words, pattern)) return kind;
    return Unknown;
}

}  // namespace limn::learn
