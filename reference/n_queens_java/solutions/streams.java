package lab;

import java.util.stream.IntStream;

class Queens {
    static int found;

    static boolean isSafe(int[] b, int row) {
        return IntStream.range(0, row)
            .noneMatch(r -> b[r] == b[row] || b[r] - r == b[row] - row || b[r] + r == b[row] + row);
    }

    static long countQueens(int n) {
        place(new int[n], 0);
        return found;
    }

    static void place(int[] b, int row) {
        if (row == b.length) found++;
        else for (b[row] = 0; b[row] < b.length; b[row]++) if (isSafe(b, row)) place(b, row + 1);
    }

    public static void main(String[] args) {
        System.out.println(countQueens(8));
    }
}
