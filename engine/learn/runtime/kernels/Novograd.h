#pragma once

#include "engine/learn/runtime/kernels/Update.h"

// Novograd keeps one number for each tensor, so its rows never span two: PieceSquares, NovogradNorms, NovogradStep.
namespace limn::learn {

struct Piece {
    int first, count;  ///< In the flat array.
    int tensor;
};

struct PieceSquares {
    const float* gradient;
    const Piece* pieces;
    int pieceCount;
    const GradientControl* control;
    float* squares;

    [[nodiscard]] int rows() const { return pieceCount; }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const Piece piece = pieces[row];
        const float factor = control->factor;
        float sum = 0;
        for (int at = piece.first + lanes.first(); at < piece.first + piece.count; at += Lanes::count)
            sum += gradient[at] * factor * (gradient[at] * factor);
        sum = lanes.sum(sum);
        if (lanes.first() == 0) squares[row] = sum;
    }
};

struct NovogradNorms {
    static constexpr float beta2 = 0.98F;

    const float* squares;
    const int* firstPieces;  ///< Of each tensor, and then the number of pieces.
    int tensors;
    const GradientControl* control;
    float* variance;

    [[nodiscard]] int rows() const { return tensors; }

    template <class Lanes>
    LIMN_SHARED void operator()(int tensor, Lanes lanes) const {
        float sum = 0;
        for (int piece = firstPieces[tensor] + lanes.first(); piece < firstPieces[tensor + 1]; piece += Lanes::count)
            sum += squares[piece];
        sum = lanes.sum(sum);
        if (lanes.first() == 0 && control->factor > 0)
            variance[tensor] = variance[tensor] == 0 ? sum : beta2 * variance[tensor] + (1 - beta2) * sum;
    }
};

struct NovogradStep {
    static constexpr float beta1 = 0.9F;

    float* weights;
    const float* gradient;
    float* momentum;
    const float* variance;
    const Piece* pieces;
    int pieceCount;
    const GradientControl* control;
    float rate, decay;

    [[nodiscard]] int rows() const { return pieceCount; }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        if (control->factor <= 0) return;
        const Piece piece = pieces[row];
        const float factor = control->factor / (std::sqrt(variance[piece.tensor]) + 1e-8F);
        for (int at = piece.first + lanes.first(); at < piece.first + piece.count; at += Lanes::count) {
            momentum[at] = beta1 * momentum[at] + gradient[at] * factor + decay * weights[at];
            weights[at] -= rate * momentum[at];
        }
    }
};

}  // namespace limn::learn
