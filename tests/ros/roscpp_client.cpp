// Captures three times over one service connection, and prints what each cloud holds.
#include <ros/ros.h>
#include <sensor_msgs/point_cloud2_iterator.h>
#include <std_srvs/Empty.h>

int main(int argc, char **argv) {
    ros::init(argc, argv, "roscpp_client");
    ros::NodeHandle node;
    int received = 0;
    const auto subscriber = node.subscribe<sensor_msgs::PointCloud2>(
        "points/xyzrgba", 5, [&](const sensor_msgs::PointCloud2::ConstPtr &cloud) {
            const auto z = sensor_msgs::PointCloud2ConstIterator<float>(*cloud, "z") + 500;
            printf("%ux%u z=%.2f\n", cloud->width, cloud->height, *z);
            received++;
        });

    // The subscriber has yet to connect.
    auto capture = node.serviceClient<std_srvs::Empty>("capture", true);
    for (int calls = 1; calls <= 3; calls++) {
        std_srvs::Empty empty;
        if (!capture.call(empty)) return 1;
        while (received < calls) {
            ros::spinOnce();
            ros::WallDuration(0.01).sleep();
        }
    }
}
