#pragma once

#include <QCoreApplication>
#include <QTest>

/// Ends a suite's file. The suites of a folder share a program, which runs the one that its first argument names.
#define LIMN_SUITE(space, Suite)                        \
    int Suite(int argc, char** argv) {                  \
        const QCoreApplication application(argc, argv); \
        space::Suite suite;                             \
        return QTest::qExec(&suite, argc, argv);        \
    }
