import socket
from os import environ

import torch.distributed as dist
import torch.multiprocessing as mp


class Job:
	port = 12355

	def train(self, rank, size):
		environ['MASTER_ADDR'] = 'localhost'
		environ.setdefault('MASTER_PORT', f'{self.port}')
		dist.init_process_group('gloo', rank=rank, world_size=size)

	def start(self):
		if self:
			with socket.create_server(('', 0)) as sock:  # pick a free port for the ranks
				environ.setdefault('MASTER_PORT', str(sock.getsockname()[1]))
			mp.spawn(self.train, args=(2,), nprocs=2)


if __name__ == '__main__':
	Job().start()
