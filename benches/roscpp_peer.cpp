// The roscpp side of the benchmarks. Each line that it prints is a JSON object.
//
//   relay          publishes the node's first cloud again at each call of roscpp/capture
//   call COUNT     captures from the node, and times each cloud's way here
//   compare COUNT  the same, in turn with the relay
//   listen COUNT   times the gaps between the clouds of a continuous capture
#include <optional>
#include <utility>

#include <ros/callback_queue.h>
#include <ros/ros.h>
#include <sensor_msgs/PointCloud2.h>
#include <slcam/CaptureStats.h>
#include <std_srvs/Empty.h>

using sensor_msgs::PointCloud2;
using std_srvs::Empty;

void require(bool condition, const std::string &what) {
    if (!condition) throw std::runtime_error(what);
}

// A subscription that keeps the last message, and the time at which its callback began.
template <typename Message> struct Inbox {
    typename Message::ConstPtr message;
    ros::Time received;
    ros::Subscriber subscriber;

    explicit Inbox(const std::string &topic) {
        subscriber = ros::NodeHandle().subscribe<Message>(
            topic, 2,
            [this](const typename Message::ConstPtr &arrival) {
                received = ros::Time::now();
                message = arrival;
            },
            {}, ros::TransportHints().tcpNoDelay());
        while (subscriber.getNumPublishers() == 0) ros::WallDuration(0.01).sleep();
        // The count rises a moment before the headers are exchanged.
        ros::WallDuration(0.5).sleep();
    }

    typename Message::ConstPtr take() {
        const auto deadline = ros::WallTime::now() + ros::WallDuration(30);
        while (!message) {
            require(ros::ok() && ros::WallTime::now() < deadline, "nothing came on " + subscriber.getTopic());
            ros::getGlobalCallbackQueue()->callOne(ros::WallDuration(0.1));
        }
        return std::exchange(message, nullptr);
    }

    double ms_since(ros::Time start) const { return 1e3 * (received - start).toSec(); }
};

void capture(const char *service) {
    Empty empty;
    require(ros::service::call(service, empty), "a capture failed");
}

PointCloud2 one_cloud() {
    Inbox<PointCloud2> clouds("points/xyzrgba");
    capture("capture");
    return *clouds.take();
}

void relay(ros::NodeHandle &node) {
    PointCloud2 cloud = one_cloud();
    const auto publisher = node.advertise<PointCloud2>("roscpp/points", 2);
    const auto service = node.advertiseService<Empty::Request, Empty::Response>("roscpp/capture", [&](auto &, auto &) {
        cloud.header.stamp = ros::Time::now();
        publisher.publish(cloud);
        return true;
    });
    ros::spin();
}

void call(int count, bool with_relay) {
    std::optional<Inbox<PointCloud2>> theirs;
    if (with_relay) theirs.emplace("roscpp/points");
    Inbox<PointCloud2> ours("points/xyzrgba");
    Inbox<slcam::CaptureStats> all_stats("capture_stats");
    while (count-- > 0) {
        capture("capture");
        const auto cloud = ours.take();
        const auto stats = all_stats.take();
        // A replay stamps the moment at which decoding begins.
        const double decode_ms = stats->decode_ms, publishing_ms = ours.ms_since(cloud->header.stamp) - decode_ms;
        printf(R"({"bytes": %zu, "decode_ms": %f, "publishing_ms": %f)", cloud->data.size(), decode_ms, publishing_ms);
        if (theirs) {
            capture("roscpp/capture");
            const auto copy = theirs->take();
            printf(R"(, "same": %d, "roscpp_ms": %f)", copy->data == cloud->data, theirs->ms_since(copy->header.stamp));
        }
        puts("}");
    }
}

void listen(int count) {
    Inbox<PointCloud2> clouds("points/xyzrgba");
    while (count-- > 0) {
        const auto last = clouds.received;
        clouds.take();
        printf(R"({"gap_ms": %f})" "\n", last.isZero() ? 0 : clouds.ms_since(last));
    }
}

int main(int argc, char **argv) {
    ros::init(argc, argv, "peer", ros::init_options::AnonymousName | ros::init_options::NoRosout);
    ros::NodeHandle node;
    const std::vector<std::string> words(argv, argv + argc);
    if (words.at(1) == "relay") relay(node);
    if (words.at(1) == "call") call(std::stoi(words.at(2)), false);
    if (words.at(1) == "compare") call(std::stoi(words.at(2)), true);
    if (words.at(1) == "listen") listen(std::stoi(words.at(2)));
}
