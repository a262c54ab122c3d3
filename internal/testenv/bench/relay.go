package bench

import (
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// relayKubeconfig writes a copy of a kubeconfig in which each cluster is a round trip away, until the context ends.
func relayKubeconfig(ctx context.Context, from, to string, roundTrip time.Duration) error {
	config, err := clientcmd.LoadFromFile(from)
	if err != nil {
		return err
	}
	for _, server := range config.Clusters {
		address, err := startRelay(ctx, strings.TrimPrefix(server.Server, "https://"), roundTrip)
		if err != nil {
			return err
		}
		server.Server = "https://" + address
	}
	return clientcmd.WriteToFile(*config, to)
}

// startRelay listens on loopback, and passes each connection on to the target with half a round
// trip of delay in each direction. It does not limit the bandwidth.
func startRelay(ctx context.Context, target string, roundTrip time.Duration) (address string, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(ctx, client, target, roundTrip)
		}
	}()
	return listener.Addr().String(), nil
}

func relay(ctx context.Context, client net.Conn, target string, roundTrip time.Duration) {
	time.Sleep(roundTrip) // TCP's handshake
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	go copyLate(server, client, roundTrip/2)
	copyLate(client, server, roundTrip/2)
}

// copyLate delays each chunk without holding up the next, and closes to once from has ended.
func copyLate(to, from net.Conn, delay time.Duration) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	const bufferSize, maxChunks = 64 << 10, 4096
	chunks := make(chan chunk, maxChunks)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, bufferSize); ; {
			size, err := from.Read(buffer)
			if err != nil {
				return
			}
			chunks <- chunk{slices.Clone(buffer[:size]), time.Now().Add(delay)}
		}
	}()
	for next := range chunks {
		time.Sleep(time.Until(next.due))
		_, _ = to.Write(next.data) // the other direction notices a broken connection
	}
	_ = to.Close()
}
