package tffunc

import (
	"errors"
	"fmt"
	"math/big"
	"net/netip"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

func parsePrefix(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, fmt.Errorf("%q is not a prefix in CIDR notation, such as 10.0.0.0/16", text)
	}
	return prefix.Masked(), nil
}

func wholeNumber(v cty.Value) (*big.Int, error) {
	n, err := convert.Convert(v, cty.Number)
	// No address has more bits, and a huge exponent would take long to write out.
	if err != nil || n.IsNull() || !n.AsBigFloat().IsInt() || n.AsBigFloat().MantExp(nil) > 129 {
		return nil, errors.New("a number is not whole, or is too large")
	}
	whole, _ := n.AsBigFloat().Int(nil)
	return whole, nil
}

// addresses returns how many addresses a subnet of the prefix has, if it is longer by extraBits.
func addresses(prefix netip.Prefix, extraBits int) *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(prefix.Addr().BitLen()-prefix.Bits()-extraBits))
}

// addressAt returns the address at an offset within a prefix.
func addressAt(prefix netip.Prefix, offset *big.Int) (netip.Addr, error) {
	if offset.Sign() < 0 || offset.Cmp(addresses(prefix, 0)) >= 0 {
		return netip.Addr{}, fmt.Errorf("%s has no room for that", prefix)
	}
	bytes := prefix.Addr().AsSlice()
	address, _ := netip.AddrFromSlice(new(big.Int).Add(new(big.Int).SetBytes(bytes), offset).FillBytes(bytes))
	return address, nil
}

func extraBitsOf(prefix netip.Prefix, v cty.Value) (int, error) {
	n, err := wholeNumber(v)
	if left := prefix.Addr().BitLen() - prefix.Bits(); err != nil || n.Sign() < 0 || n.Cmp(big.NewInt(int64(left))) > 0 {
		return 0, fmt.Errorf("%s can be extended by 0 to %d bits", prefix, left)
	}
	return int(n.Int64()), nil
}

func subnetAt(prefix netip.Prefix, extraBits int, offset *big.Int) (cty.Value, error) {
	address, err := addressAt(prefix, offset)
	return cty.StringVal(netip.PrefixFrom(address, prefix.Bits()+extraBits).String()), err
}

func cidrHost(args []cty.Value) (cty.Value, error) {
	prefix, prefixErr := parsePrefix(args[0].AsString())
	host, hostErr := wholeNumber(args[1])
	if err := errors.Join(prefixErr, hostErr); err != nil {
		return cty.NilVal, err
	}
	if host.Sign() < 0 {
		host.Add(host, addresses(prefix, 0))
	}
	address, err := addressAt(prefix, host)
	return cty.StringVal(address.String()), err
}

func cidrNetmask(text string) (string, error) {
	prefix, err := parsePrefix(text)
	if err != nil {
		return "", err
	}
	if !prefix.Addr().Is4() {
		return "", errors.New("only an IPv4 prefix has a netmask")
	}
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{255, 255, 255, 255}), prefix.Bits()).Masked().Addr().String(), nil
}

func cidrSubnet(args []cty.Value) (cty.Value, error) {
	prefix, prefixErr := parsePrefix(args[0].AsString())
	number, numberErr := wholeNumber(args[2])
	if err := errors.Join(prefixErr, numberErr); err != nil {
		return cty.NilVal, err
	}
	extraBits, err := extraBitsOf(prefix, args[1])
	if err != nil {
		return cty.NilVal, err
	}
	return subnetAt(prefix, extraBits, number.Mul(number, addresses(prefix, extraBits)))
}

func cidrSubnets(args []cty.Value) (cty.Value, error) {
	if args[0].IsNull() || args[0].Type() != cty.String {
		return cty.NilVal, errors.New("the first argument must be a prefix in CIDR notation")
	}
	prefix, err := parsePrefix(args[0].AsString())
	if err != nil || len(args) == 1 {
		return cty.ListValEmpty(cty.String), err
	}
	subnets, next := make([]cty.Value, len(args)-1), new(big.Int)
	for i, arg := range args[1:] {
		extraBits, err := extraBitsOf(prefix, arg)
		if err != nil {
			return cty.NilVal, err
		}
		// A subnet starts at a multiple of its size.
		size := addresses(prefix, extraBits)
		next.Add(next, new(big.Int).Mod(new(big.Int).Neg(next), size))
		if subnets[i], err = subnetAt(prefix, extraBits, next); err != nil {
			return cty.NilVal, err
		}
		next.Add(next, size)
	}
	return cty.ListVal(subnets), nil
}

func cidrContains(args []cty.Value) (cty.Value, error) {
	outer, outerErr := parsePrefix(args[0].AsString())
	inner, innerErr := parsePrefix(args[1].AsString())
	if address, err := netip.ParseAddr(args[1].AsString()); err == nil {
		inner, innerErr = netip.PrefixFrom(address, address.BitLen()), nil
	}
	if err := errors.Join(outerErr, innerErr); err != nil {
		return cty.NilVal, err
	}
	if outer.Addr().Is4() != inner.Addr().Is4() {
		return cty.NilVal, errors.New("one argument is IPv4, and the other IPv6")
	}
	return cty.BoolVal(outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())), nil
}
