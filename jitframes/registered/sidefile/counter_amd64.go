package sidefile

func timeStampCounter() uint64
