#pragma once

#include <array>

// The matrices of Winograd's F(n, 3), which gets n outputs of a filter g with three taps from n + 2 inputs d and as
// many products: output * ((filter * g) . (input * d)). See Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks".
namespace limn::learn {

template <int Rows, int Columns>
struct TransformMatrix {
    static constexpr int rows = Rows, columns = Columns;
    std::array<std::array<float, Columns>, Rows> at{};

    [[nodiscard]] constexpr TransformMatrix<Columns, Rows> transposed() const {
        TransformMatrix<Columns, Rows> result;
        for (int row = 0; row < Rows; ++row)
            for (int column = 0; column < Columns; ++column) result.at[column][row] = at[row][column];
        return result;
    }
};

/// Evaluates polynomials at n + 1 points and at infinity, and interpolates their product.
template <int N>
struct WinogradTransforms {
    TransformMatrix<N + 2, N + 2> input;
    TransformMatrix<N + 2, 3> filter;
    TransformMatrix<N, N + 2> output;

    constexpr WinogradTransforms() {
        // These lose fewer digits than the usual 0, 1, -1, 2 and -2.
        constexpr std::array points{0.F, 0.75F, -0.75F, 1.5F, -1.5F};
        for (int point = 0; point < N + 2; ++point) {
            std::array<float, N + 2>& polynomial = input.at[point];  // Its roots are the other points.
            polynomial[0] = 1;
            for (int other = 0; other <= N; ++other)
                for (int power = N + 1; other != point && power >= 0; --power)
                    polynomial[power] = (power > 0 ? polynomial[power - 1] : 0) - points[other] * polynomial[power];
        }
        for (int point = 0; point <= N; ++point) {
            float scale = 1, raised = 1;
            for (int other = 0; other <= N; ++other) scale *= other == point ? 1 : points[point] - points[other];
            for (int power = 0; power < N; ++power, raised *= points[point]) {
                output.at[power][point] = raised;
                if (power < 3) filter.at[point][power] = raised / scale;
            }
        }
        filter.at[N + 1][2] = output.at[N - 1][N + 1] = 1;
    }
};

}  // namespace limn::learn
