public class Queens {
    /** Whether no queen in an earlier row attacks the one at board[row]. */
    public static boolean isSafe(int[] board, int row) {
        throw new UnsupportedOperationException("isSafe is not written yet");
    }

    /** How many ways there are to put n queens on an n by n board. */
    public static int countQueens(int n) {
        throw new UnsupportedOperationException("countQueens is not written yet");
    }
}
