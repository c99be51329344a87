#include <stdio.h>

/* The fewest moves that a tower of so many discs takes. */
long long count_moves(int discs) {
    return -1;
}

/* Prints each move on a line, such as: A -> C */
void hanoi(int discs, char from, char to, char spare) {
}

int main(void) {
    return 0;
}
