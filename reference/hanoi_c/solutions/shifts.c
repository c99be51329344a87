#include <stdio.h>

static long count_moves(int n) { return (1L << n) - 1; }

static void hanoi(int n, char a, char c, char b) {
    if (n > 0) {
        hanoi(n - 1, a, b, c);
        printf("%c -> %c\n", a, c);
        hanoi(n - 1, b, c, a);
    }
}

int main() {
    int n = -1;
    while (n < 0) {
        puts("How many discs?");
        scanf("%d", &n);
    }
    hanoi(n, 'A', 'C', 'B');
    printf("Moves: %ld", count_moves(n));
}
