/* OpenBLAS's destructor frees buffers that a call may still be using when the program exits. */
SECTIONS { /DISCARD/ : { *(.fini_array .fini_array.*) } } INSERT AFTER .text;
