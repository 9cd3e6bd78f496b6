#!/usr/bin/env bash
# FetchContent builds the library from a git URL, with none of the program's dependencies.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

# A repository of the files as they are now, committed or not.
mkdir repository
cp -r "$root"/{CMakeLists.txt,assets,cmake,engine,kernels,modules,reader} repository
git -C repository init --quiet --initial-branch=main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet -m klens

try_examples -DKLENS_GIT_URL="file://$scratch/repository" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
