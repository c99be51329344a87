// hint: 1 is an int, and an int can't hold this. Work with long long throughout.
#include <stdio.h>

long long count_moves(int discs) {
    if (discs == 0) {
        return 0;
    }
    return (1 << discs) - 1;
}

void hanoi(int discs, char from, char to, char spare) {
    if (discs == 0) {
        return;
    }
    hanoi(discs - 1, from, spare, to);
    printf("%c -> %c\n", from, to);
    hanoi(discs - 1, spare, to, from);
}

int main(void) {
    int discs;
    do {
        printf("Discs: ");
    } while (scanf("%d", &discs) == 1 && discs < 0);
    hanoi(discs, 'A', 'C', 'B');
    printf("Moves: %lld\n", count_moves(discs));
    return 0;
}
