"""VRPN over TCP: a client for analog and tracker devices, and a server for one analog device."""
