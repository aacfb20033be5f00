// CUDA 13 dropped this header, which Clang 19 still includes. The search finds
// this empty one only where the toolkit has none.
