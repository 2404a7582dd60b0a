// Brings a few values to the device as an argument. A transfer would wait behind the frames'.

#define CHUNK_WORDS 128

typedef struct {
    uint words[CHUNK_WORDS];
} Chunk;

__kernel void store_chunk(Chunk chunk, int number, __global uint *table) {
    const int word = get_global_id(0);
    if (word < CHUNK_WORDS) table[number * CHUNK_WORDS + word] = chunk.words[word];
}

__kernel void clear_table(int words, __global uint *table) {
    if (get_global_id(0) < words) table[get_global_id(0)] = 0;
}
