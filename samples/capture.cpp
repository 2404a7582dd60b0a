// Captures one HDR cloud, using nothing but zivid-ros's types. After `source setup.bash`:
//
//   g++ samples/capture.cpp -o capture $(pkg-config --cflags --libs roscpp dynamic_reconfigure)
//   ROS_NAMESPACE=zivid_camera ./capture
#include <dynamic_reconfigure/client.h>
#include <ros/ros.h>
#include <sensor_msgs/point_cloud2_iterator.h>
#include <zivid_camera/Capture.h>
#include <zivid_camera/SettingsAcquisitionConfig.h>
#include <zivid_camera/SettingsConfig.h>

#include <cmath>
#include <future>

// Changes a server's settings, starting from their defaults.
template <typename Config, typename Change>
bool configure(const std::string &server, Change change) {
    dynamic_reconfigure::Client<Config> client(server);
    Config config;
    if (!client.getDefaultConfiguration(config, ros::Duration(30))) return false;
    change(config);
    return client.setConfiguration(config);
}

int main(int argc, char **argv) {
    ros::init(argc, argv, "capture_sample", ros::init_options::AnonymousName);
    ros::NodeHandle node;
    ros::AsyncSpinner spinner(1);
    spinner.start();
    if (!ros::service::waitForService("capture", ros::Duration(30))) return 1;

    std::promise<sensor_msgs::PointCloud2::ConstPtr> arrival;
    std::once_flag first;
    const auto subscriber = node.subscribe<sensor_msgs::PointCloud2>(
        "points/xyz", 1, [&](const auto &cloud) { std::call_once(first, [&] { arrival.set_value(cloud); }); });

    bool configured = configure<zivid_camera::SettingsConfig>("settings", [](auto &config) {
        config.sampling_pixel = zivid_camera::Settings_SamplingPixelBy2x2;
        config.processing_filters_smoothing_gaussian_enabled = true;
    });
    for (const int number : {0, 1}) {
        const auto server = "settings/acquisition_" + std::to_string(number);
        configured &= configure<zivid_camera::SettingsAcquisitionConfig>(server, [&](auto &config) {
            config.enabled = true;
            config.exposure_time = number == 0 ? 10000 : 40000;
        });
    }

    zivid_camera::Capture capture;
    if (!configured || !ros::service::call("capture", capture)) return 1;

    auto future = arrival.get_future();
    if (future.wait_for(std::chrono::seconds(30)) != std::future_status::ready) return 1;
    const auto cloud = future.get();
    int points = 0;
    for (sensor_msgs::PointCloud2ConstIterator<float> z(*cloud, "z"); z != z.end(); ++z) points += !std::isnan(*z);
    printf("%d points in %ux%u pixels\n", points, cloud->width, cloud->height);
}
