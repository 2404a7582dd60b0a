# docker compose -f docker/compose.yaml up --build
services:
  slcam:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: slcam
    command: roslaunch slcam ${SLCAM_LAUNCH:-simulator.launch}
    # ROS 1 nodes talk to each other on ports that they pick at random.
    network_mode: host
    environment:
      ROS_MASTER_URI: ${ROS_MASTER_URI:-http://localhost:11311}
      ROS_IP:
      ROS_HOSTNAME:
    volumes:
      - ${SLCAM_RECORDINGS:-recordings}:/recordings
      # The whole bus and a rule, because a device's node changes each time it is plugged in.
      - /dev/bus/usb:/dev/bus/usb
      - /run/udev:/run/udev:ro
      # Rig files, and the lock that rigs on one host take turns by.
      - /etc/slcam:/etc/slcam:ro
      - /run/lock:/run/lock
    device_cgroup_rules:
      - c 189:* rmw
    # On a machine with no NVIDIA GPU, delete this block.
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, utility]

volumes:
  recordings:
