#include "engine/io/study/PatientSeries.h"

#include <algorithm>

#include "engine/io/dicom/Dicom.h"

namespace limn::io {

std::vector<PatientSeries> seriesOfPatient(const Dataset& dataset, const DatasetCase& of) {
    const CaseOrigin own = originOfCase(of.image);
    std::vector<PatientSeries> all;
    for (const DatasetCase& item : dataset.cases) {
        if (item.id != of.id && (item.patient != of.patient || item.patient.empty())) continue;
        // The split joins cases on any hint, such as a name that two sites have each given. DICOM is surer.
        const CaseOrigin origin = originOfCase(item.image);
        if (item.id != of.id && areOfOtherPatients(item.image, of.image)) continue;
        all.push_back({item.id, item.image, origin.modality, origin.description, origin.date,
                       !own.frame.empty() && origin.frame == own.frame});
    }
    std::ranges::stable_sort(all, {}, &PatientSeries::date);
    return all;
}

}  // namespace limn::io
