/* What two cores with AVX2 or AVX-512 VNNI can do: multiply int8 in registers, which bounds prefill, and read memory,
   which bounds decoding.   cc -O2 -march=native -pthread experiments/limits.c -o limits && ./limits */
#include <immintrin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __AVX512VNNI__
typedef __m512i Vector;
#define MULTIPLY_INTO_SUM "vpdpbusd %%zmm16, %%zmm17, %%zmm\\sum"
#else /* the same in three steps */
typedef __m256i Vector;
#define MULTIPLY_INTO_SUM \
    "vpmaddubsw %%ymm12, %%ymm13, %%ymm15\n vpmaddwd %%ymm14, %%ymm15, %%ymm15\n vpaddd %%ymm15, %%ymm\\sum, %%ymm\\sum"
#endif

enum { ROUNDS = 5, PRODUCTS = 50000000, SUMS = 12, BYTES = 1 << 30, STREAMS = 4 };

static void *multiply(void *unused) {
    for (long n = 0; n < PRODUCTS; n++) /* many sums, so that none waits for another */
        asm volatile(".irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n" MULTIPLY_INTO_SUM "\n .endr" ::: "memory");
    return unused;
}

static void *sweep(void *memory) {
    volatile Vector *vectors = memory;
    const long each = BYTES / sizeof(Vector) / STREAMS;
    for (long n = 0; n < each; n++)
        for (int stream = 0; stream < STREAMS; stream++) (void)vectors[stream * each + n];
    return NULL;
}

static double best_seconds(void *(*work)(void *), void *own, void *other) {
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        struct timespec start, end;
        pthread_t thread;
        clock_gettime(CLOCK_MONOTONIC, &start);
        pthread_create(&thread, NULL, work, other);
        work(own);
        pthread_join(thread, NULL);
        clock_gettime(CLOCK_MONOTONIC, &end);
        double seconds = end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9;
        if (seconds < best) best = seconds;
    }
    return best;
}

int main(void) {
    char *memory = memset(aligned_alloc(64, 2L * BYTES), 1, 2L * BYTES);
    double billions = 2e-9 * PRODUCTS * SUMS * sizeof(Vector);
    printf("%.0f billion int8 products a second\n", billions / best_seconds(multiply, NULL, NULL));
    printf("%.1f GB a second\n", 2e-9 * BYTES / best_seconds(sweep, memory, memory + BYTES));
}
