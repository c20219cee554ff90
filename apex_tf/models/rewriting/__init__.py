"""The parts that the rewriters share. A sentence is [row, time] word ids, with END and then PAD."""
