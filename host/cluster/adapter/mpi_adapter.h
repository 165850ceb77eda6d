/* These functions are all that Kerndock needs of MPI. An error ends the whole MPI job, as is MPI's
 * default. */

#ifndef KERNDOCK_MPI_ADAPTER_H
#define KERNDOCK_MPI_ADAPTER_H

#ifdef __cplusplus
extern "C" {
#endif

/* Joins MPI. `local_rank` gets this process's number among the ranks on the same machine. */
void kerndock_mpi_start(int* rank, int* size, int* local_rank);

/* Exchanges bytes among all ranks, as MPI_Alltoallv does. */
void kerndock_mpi_exchange(const void* sent, const int* sent_sizes, const int* sent_offsets,
                           void* received, const int* received_sizes, const int* received_offsets);

void kerndock_mpi_finish(void);

#ifdef __cplusplus
}
#endif

#endif
