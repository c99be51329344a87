public class Queens {
    public static boolean isSafe(int[] board, int row) {
        for (int earlier = 0; earlier < row; earlier++) {
            int apart = Math.abs(board[earlier] - board[row]);
            if (apart == 0 || apart == row - earlier) {
                return false;
            }
        }
        return true;
    }

    public static int countQueens(int n) {
        return countFrom(new int[n], 0);
    }

    private static int countFrom(int[] board, int row) {
        if (row == board.length) {
            return 1;
        }
        int ways = 0;
        for (int column = 0; column < board.length; column++) {
            board[row] = column;
            if (isSafe(board, row)) {
                ways += countFrom(board, row + 1);
            }
        }
        return ways;
    }
}
