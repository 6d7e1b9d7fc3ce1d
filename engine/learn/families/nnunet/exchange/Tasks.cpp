#include "engine/learn/families/nnunet/exchange/Tasks.h"

#include <algorithm>
#include <format>
#include <sstream>

#include "engine/learn/families/nnunet/exchange/TrainedFolder.h"

namespace limn::learn::nnunet {
namespace {

/// A word with "<" stands for its left and then its right one, and with ">" for the other order.
std::vector<std::string> namesIn(const std::string& words) {
    std::vector<std::string> names;
    std::istringstream list(words);
    for (std::string word; list >> word;) {
        const char mark = word.back();
        if (mark != '<' && mark != '>') {
            names.push_back(word);
            continue;
        }
        word.pop_back();
        for (const bool first : {true, false}) names.push_back(word + (first == (mark == '<') ? "_left" : "_right"));
    }
    return names;
}

std::string numbered(const std::string& stem, int first, int last) {
    std::string words;
    for (int number = first, step = first < last ? 1 : -1; number != last + step; number += step)
        words += std::format(" {}{}", stem, number);
    return words + ' ';
}

std::vector<Task> knownTasks() {
    const std::string abdomen = "spleen kidney> gallbladder liver stomach pancreas adrenal_gland> ";
    const std::string veins =
        " inferior_vena_cava portal_vein_and_splenic_vein iliac_artery< iliac_vena< humerus< scapula< clavicula< "
        "femur< hip< ";
    const std::string muscles = " gluteus_maximus< gluteus_medius< gluteus_minimus< autochthon< iliopsoas< brain ";
    const auto ct = [&](const char* lowestVertebra) {
        return namesIn(
            abdomen +
            "lung_upper_lobe_left lung_lower_lobe_left lung_upper_lobe_right lung_middle_lobe_right "
            "lung_lower_lobe_right esophagus "
            "trachea thyroid_gland small_bowel duodenum colon urinary_bladder prostate kidney_cyst< sacrum " +
            lowestVertebra + numbered("vertebrae_L", 5, 1) + numbered("vertebrae_T", 12, 1) +
            numbered("vertebrae_C", 7, 1) +
            "heart aorta pulmonary_vein brachiocephalic_trunk subclavian_artery> common_carotid_artery> "
            "brachiocephalic_vein< "
            "atrial_appendage_left superior_vena_cava" +
            veins + "spinal_cord" + muscles + "skull" + numbered("rib_left_", 1, 12) + numbered("rib_right_", 1, 12) +
            "sternum costal_cartilages");
    };
    const std::vector<std::string> total = ct("vertebrae_S1"), third = ct("vertebrae_L6"),
                                   body = namesIn("body_trunc body_extremities");
    const std::vector<std::string> mr = namesIn(abdomen +
                                                "lung< esophagus small_bowel duodenum colon urinary_bladder prostate "
                                                "sacrum vertebrae intervertebral_discs spinal_cord heart aorta" +
                                                veins + muscles);
    const auto five = [](int first) {
        std::vector<Task::Part> parts;
        for (const int labels : {24, 26, 18, 23, 26})
            parts.push_back({std::format("Dataset{}_TotalSegmentator_part", first++), labels});
        return parts;
    };
    const std::string whole = "nnUNetTrainerNoMirroring", fast = "nnUNetTrainer_4000epochs_NoMirroring",
                      ofMr = "nnUNetTrainer_2000epochs_NoMirroring";
    return {{"total", "CT", whole, 1.5, 0.2, five(291), total},
            {"total_fast", "CT", fast, 3, 0.2, {{"Dataset297_TotalSegmentator", 117}}, total},
            {"total_fastest", "CT", fast, 6, 0.2, {{"Dataset298_TotalSegmentator", 117}}, total},
            {"total_v3", "CT", whole, 1.5, 0.2, five(831), third},
            {"total_v3_fast", "CT", fast, 3, 0.2, {{"Dataset836_TotalSegmentator", 117}}, third},
            {"total_v3_fastest", "CT", fast, 6, 0.2, {{"Dataset837_TotalSegmentator", 117}}, third},
            {"total_mr", "MR", ofMr, 1.5, 0.2, {{"Dataset850_TotalSegMRI", 29}, {"Dataset851_TotalSegMRI", 21}}, mr},
            {"total_mr_fast", "MR", ofMr, 3, 0.2, {{"Dataset852_TotalSegMRI", 50}}, mr},
            {"total_mr_fastest", "MR", ofMr, 6, 0.2, {{"Dataset853_TotalSegMRI", 50}}, mr},
            {"body", "CT", "nnUNetTrainer", 1.5, 0.5, {{"Dataset299_body_1559subj", 2}}, body},
            {"body_fast", "CT", "nnUNetTrainer", 6, 0.5, {{"Dataset300_body_6mm_1559subj", 2}}, body},
            {"body_mr", "MR", "nnUNetTrainer_DASegOrd0", 1.5, 0.5, {{"Dataset597_mri_body_139subj", 2}}, body},
            {"body_mr_fast", "MR", "nnUNetTrainer_DASegOrd0", 6, 0.5, {{"Dataset598_mri_body_6mm_139subj", 2}}, body}};
}

bool isFolderOf(const Task::Part& part, const std::filesystem::path& dataset) {
    return dataset.filename().string().starts_with(part.dataset);
}

}  // namespace

const Task* taskOf(const std::filesystem::path& trained) {
    static const std::vector<Task> tasks = knownTasks();
    for (const Task& task : tasks)
        for (const Task::Part& part : task.parts)
            if (isFolderOf(part, trained.parent_path())) return &task;
    return nullptr;
}

std::vector<std::filesystem::path> partsBeside(const std::filesystem::path& trained, const Task& task) {
    const std::filesystem::path root = trained.parent_path().parent_path();
    const std::vector<std::filesystem::path> datasets = subfoldersOf(root);
    std::vector<std::filesystem::path> parts;
    for (const Task::Part& part : task.parts) {
        const auto dataset =
            std::ranges::find_if(datasets, [&](const auto& folder) { return isFolderOf(part, folder); });
        const std::string model = task.trainer + "__nnUNetPlans__3d_fullres";
        if (dataset == datasets.end() || !TrainedFolder::isOne(*dataset / model))
            throw Error(root, std::format("lacks {}*/{}, which TotalSegmentator's task {} needs.", part.dataset, model,
                                          task.name));
        parts.push_back(*dataset / model);
    }
    return parts;
}

}  // namespace limn::learn::nnunet
