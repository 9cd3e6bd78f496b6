// A program to capture. It prints sums of its results.
#include <cstdio>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

int main() {
    cv::Mat picture(120, 160, CV_8UC3);
    cv::randu(picture, 0, 256);
    cv::UMat gray;
    cv::UMat slope;
    cv::UMat mask;
    cv::UMat small;
    cv::cvtColor(picture.getUMat(cv::ACCESS_READ), gray, cv::COLOR_BGR2GRAY);
    cv::Sobel(gray, slope, CV_32F, 1, 0);
    cv::threshold(slope(cv::Rect(8, 8, 96, 64)), mask, 50, 255, cv::THRESH_BINARY);
    cv::resize(mask, small, {48, 32}, 0, 0, cv::INTER_NEAREST);
    std::printf("%f %f\n", cv::sum(slope.getMat(cv::ACCESS_READ))[0],
                cv::sum(small.getMat(cv::ACCESS_READ))[0]);
    return cv::ocl::useOpenCL() ? 0 : 1;
}
