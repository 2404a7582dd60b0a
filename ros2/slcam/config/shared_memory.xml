<?xml version="1.0" encoding="UTF-8"?>
<!-- Gives Fast DDS enough shared memory for a whole cloud. Its usual transports stay, for other computers. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>clouds</transport_id>
      <type>SHM</type>
      <segment_size>134217728</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="slcam" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>clouds</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
