# On the board:  make
# Elsewhere:     make KDIR=/path/to/its/headers ARCH=arm CROSS_COMPILE=arm-linux-gnueabihf-
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: modules clean
modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@
