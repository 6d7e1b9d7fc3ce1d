#pragma once

#include "engine/learn/runtime/kernels/Artefacts.h"
#include "engine/learn/runtime/kernels/Batch.h"
#include "engine/learn/runtime/kernels/Clicks.h"
#include "engine/learn/runtime/kernels/Damage.h"
#include "engine/learn/runtime/kernels/Distance.h"
#include "engine/learn/runtime/kernels/Features.h"
#include "engine/learn/runtime/kernels/Fold.h"
#include "engine/learn/runtime/kernels/Geodesic.h"
#include "engine/learn/runtime/kernels/Guidance.h"
#include "engine/learn/runtime/kernels/Logits.h"
#include "engine/learn/runtime/kernels/Loss.h"
#include "engine/learn/runtime/kernels/Norm.h"
#include "engine/learn/runtime/kernels/Novograd.h"
#include "engine/learn/runtime/kernels/Patch.h"
#include "engine/learn/runtime/kernels/RegionLoss.h"
#include "engine/learn/runtime/kernels/Resample.h"
#include "engine/learn/runtime/kernels/Runs.h"
#include "engine/learn/runtime/kernels/Update.h"
#include "engine/learn/runtime/kernels/Windows.h"

// Every kernel gets both launchers from this one list.
// clang-format off
#define LIMN_KERNELS(X) \
    X(SumColumns) \
    X(SamplePatch) X(ClassifyParts) X(DamageMask) \
    X(CopyBox) X(ShadePatch) X(ChangeTone) X(BlurAxis) X(CoarsenAxis) \
    X(MarkErrors) X(WeighRows) X(DrawClick) X(PlaceClick) \
    X(DistanceScan) X(TabulateCosts) X(DistanceAcrossRows) X(DistanceWithinRows) \
    X(StampPrompts) X(StampPoints) \
    X(StampGaussians) X(MaxColumns) X(RescaleGuidance) \
    X(MarkRegion) X(ExponentiateDepth) X(EvenSlices) X(ThinClicks) \
    X(Fold) X(Unfold) X(ToRas) X(FromRas) \
    X(SumMoments<float>) X(ApplyNorm<float>) X(SumSlopes<float>) X(ReverseNorm<float>) \
    X(SumMoments<Brain16>) X(ApplyNorm<Brain16>) X(SumSlopes<Brain16>) X(ReverseNorm<Brain16>) \
    X(LossSums) X(LossGradient) X(RegionSums) X(RegionGradient) \
    X(PieceSquares) X(NovogradNorms) X(NovogradStep) \
    X(SumSquares) X(ControlGradient) X(MomentumStep) X(AdamStep) X(AverageStep) \
    X(PackRows) X(ApplyPackedRows) \
    X(CutWindow) X(BlendWindow) X(FinishBlend) \
    X(PickBestClass) X(MeasureMargin) X(RankClasses) X(ScoreRegions) X(SumProbabilities) X(CountDisagreement) \
    X(KeepLastPlane) X(InterpolateClasses) X(AreaResizeClasses) X(CountRuns) X(WriteRuns) \
    X(GeodesicStep) X(TransposeSlices)

// These are also launched for all of a step's samples at once.
#define LIMN_BATCHES(X) X(Batch<MarkErrors>) X(Batch<DistanceScan>) X(Batch<WeighRows>) X(Batch<DrawClick>)
// clang-format on
