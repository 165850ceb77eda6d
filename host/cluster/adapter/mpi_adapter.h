/* All that Kerndock needs of MPI. An error ends the whole MPI job, as is MPI's default. */

#ifndef KERNDOCK_MPI_ADAPTER_H
#define KERNDOCK_MPI_ADAPTER_H

#ifdef __cplusplus
extern "C" {
#endif

/* `local_rank` counts the ranks on this machine. */
void kerndock_mpi_start(int* rank, int* size, int* local_rank);

/* MPI_Alltoallv on bytes. */
void kerndock_mpi_exchange(const void* sent, const int* sent_sizes, const int* sent_offsets,
                           void* received, const int* received_sizes, const int* received_offsets);

void kerndock_mpi_finish(void);

#ifdef __cplusplus
}
#endif

#endif
