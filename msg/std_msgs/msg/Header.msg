uint32 seq
time stamp
string frame_id
