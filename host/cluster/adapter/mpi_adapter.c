#include "mpi_adapter.h"

#include <mpi.h>

void kerndock_mpi_start(int* rank, int* size, int* local_rank) {
  int provided = 0;
  MPI_Init_thread(0, 0, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, size);
  MPI_Comm machine;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, *rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, local_rank);
  MPI_Comm_free(&machine);
}

void kerndock_mpi_exchange(const void* sent, const int* sent_sizes, const int* sent_offsets,
                           void* received, const int* received_sizes, const int* received_offsets) {
  MPI_Alltoallv(sent, sent_sizes, sent_offsets, MPI_BYTE, received, received_sizes,
                received_offsets, MPI_BYTE, MPI_COMM_WORLD);
}

void kerndock_mpi_finish(void) { MPI_Finalize(); }
